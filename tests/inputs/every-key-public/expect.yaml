about: Every key that a cluster on a network of its own can have.
secrets: [fake-registry-password]
objects:
  Cluster/every-key-public:
    metadata.annotations: {example.org/owner: Platform team}
    spec.clusterNetwork.serviceDomain: inner.example
  OpenStackCluster/every-key-public:
    spec.apiServerLoadBalancer: {enabled: true, provider: amphora, allowedCIDRs: [198.51.100.0/24]}
    spec.apiServerPort: 7443
    spec.controlPlaneAvailabilityZones: [hall-a, hall-b]
    spec.managedSubnets: [{cidr: 10.40.0.0/22, dnsNameservers: [192.0.2.53]}]
    spec.managedSecurityGroups.controlPlaneNodesSecurityGroupRules[name=ssh].portRangeMin: 22
    spec.managedSecurityGroups.controlPlaneNodesSecurityGroupRules[1].portRangeMin: 7443
  KubeadmControlPlane/every-key-public-control-plane:
    spec.rollout.before.certificatesExpiryDays: 30
    spec.kubeadmConfigSpec.joinConfiguration.controlPlane.localAPIEndpoint.bindPort: 7443
    spec.kubeadmConfigSpec.files[path=/etc/kubernetes/enc/enc.yaml].content|yaml.resources[0].resources: [secrets, configmaps]
  MachineDeployment/every-key-public-burst:
    spec.replicas: null
    metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size"]: "0"
  MachineHealthCheck/every-key-public-data:
    spec.remediation.triggerIf: {unhealthyLessThanOrEqualTo: 2, unhealthyInRange: "[1-2]"}
    spec.checks.unhealthyNodeConditions: [{type: DiskPressure, status: "True", timeoutSeconds: 900}]
  Secret/every-key-public-etcd-key:
    data|keys: [key, key.base64]
