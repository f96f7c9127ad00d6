apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: basic
spec:
  infrastructure:
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: OpenStackClusterTemplate
      name: basic
  controlPlane:
    templateRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlaneTemplate
      name: basic
    machineInfrastructure:
      templateRef: &machine
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: OpenStackMachineTemplate
        name: basic
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            name: basic
        infrastructure:
          templateRef: *machine
  variables:
    - {name: image, required: true, schema: {openAPIV3Schema: {type: string}}}
    - {name: flavor, required: true, schema: {openAPIV3Schema: {type: string}}}
  patches:
    - name: machines
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: OpenStackMachineTemplate
            matchResources:
              controlPlane: true
              machineDeploymentClass: {names: [worker]}
          jsonPatches:
            - {op: replace, path: /spec/template/spec/image/filter/name, valueFrom: {variable: image}}
            - {op: replace, path: /spec/template/spec/flavor, valueFrom: {variable: flavor}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackClusterTemplate
metadata:
  name: basic
spec:
  template:
    spec:
      # capo-boot makes this Secret from your clouds.yaml.
      identityRef: {name: cloud-credentials, cloudName: openstack}
      apiServerLoadBalancer: {enabled: true}
      managedSecurityGroups: {allowAllInClusterTraffic: true}
      managedSubnets:
        - cidr: 192.168.3.0/24
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachineTemplate
metadata:
  name: basic
spec:
  template:
    spec:
      flavor: set-by-the-class
      image:
        filter: {name: set-by-the-class}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: basic
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          controllerManager:
            extraArgs:
              - {name: cloud-provider, value: external}
        initConfiguration: &node
          nodeRegistration:
            name: "{{ local_hostname }}"
            kubeletExtraArgs:
              - {name: cloud-provider, value: external}
              - {name: provider-id, value: "openstack:///{{ instance_id }}"}
        joinConfiguration: *node
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: basic
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ local_hostname }}"
          kubeletExtraArgs:
            - {name: cloud-provider, value: external}
            - {name: provider-id, value: "openstack:///{{ instance_id }}"}
