apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: small}
    version: v1.34.3
    controlPlane: {replicas: 1}
    variables:
      - {name: gateway, value: true}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: small}
spec:
  infrastructure:
    templateRef:
      apiVersion: &infrastructure infrastructure.cluster.x-k8s.io/v1beta1
      kind: OpenStackClusterTemplate
      name: small
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: small
    machineInfrastructure:
      templateRef: {apiVersion: *infrastructure, kind: OpenStackMachineTemplate, name: small}
  variables:
    - name: gateway
      required: false
      schema: {openAPIV3Schema: {type: boolean}}
    - name: cloud
      required: false
      schema: {openAPIV3Schema: {type: string, default: usual}}
  patches:
    - name: identity
      definitions:
        - selector: &cluster
            apiVersion: *infrastructure
            kind: OpenStackClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            - op: replace
              path: /spec/template/spec/identityRef/name
              valueFrom: {template: "{{ .builtin.cluster.name }}-cloud"}
            - op: replace
              path: /spec/template/spec/identityRef/cloudName
              valueFrom: {variable: cloud}
    - name: gateway
      enabledIf: "{{ .gateway }}"
      definitions:
        - selector: *cluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/bastion
              value: {spec: {flavor: tiny, image: {filter: {name: plain}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackClusterTemplate
metadata: {name: small}
spec:
  template:
    spec:
      identityRef: {name: stand-in, cloudName: stand-in}
      apiServerLoadBalancer: {enabled: true}
      managedSubnets: [{cidr: 10.6.0.0/24}]
      managedSecurityGroups: {allowAllInClusterTraffic: false}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: small}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        initConfiguration:
          nodeRegistration: {name: "{{ local_hostname }}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachineTemplate
metadata: {name: small}
spec:
  template:
    spec:
      flavor: small
      image: {filter: {name: node}}
