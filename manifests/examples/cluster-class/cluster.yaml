# A cluster made from the ClusterClass in manifests/.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [172.16.0.0/13]
  topology:
    classRef:
      name: basic
    version: v1.34.3
    controlPlane:
      replicas: 1
    workers:
      machineDeployments:
        - {name: md-0, class: worker, replicas: 1}
    variables:
      - {name: image, value: ubuntu-noble-kube-v1.34.3}
      - {name: flavor, value: m1.medium}
