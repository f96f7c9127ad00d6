about: Flatcar on an existing network with no way out, and the keys that go with that.
objects:
  OpenStackCluster/every-key-private:
    spec.identityRef.name: project-login
    spec.controlPlaneEndpoint: {host: 10.21.0.10, port: 6443}
    spec.managedSecurityGroups: null
    spec.network: {filter: {name: vlan-210, tags: [routed, k8s]}}
    spec.subnets: [{filter: {cidr: 10.21.0.0/24}}]
  OpenStackMachineTemplate/every-key-private-edge-*:
    spec.template.spec.ports: [{}, {network: {filter: {name: storage}}, vnicType: direct}]
  OpenStackMachineTemplate/every-key-private-spare-*:
    spec.template.spec.additionalBlockDevices: [{name: scratch, sizeGiB: 20, storage: {type: Local}}]
  MachineDeployment/every-key-private-edge:
    spec.rollout.strategy.type: OnDelete
  MachineHealthCheck/every-key-private-control-plane: null
