about: An umbrella chart's values with credentials among them, and --set over them.
args: [--set, "openstack-cluster.nodeGroups[0].machineCount=2,machineSSHKeyName=007"]
secrets: [fake-umbrella-secret]
objects:
  MachineDeployment/umbrella-md-0:
    spec.replicas: 2
  OpenStackMachineTemplate/umbrella-md-0-*:
    spec.template.spec.sshKeyName: "007"
  OpenStackCluster/umbrella:
    spec.apiServerLoadBalancer: null
  KubeadmControlPlane/umbrella-control-plane:
    spec.rollout.before: null
  Secret/umbrella-cloud-credentials:
    data["clouds.yaml"]|yaml.clouds|keys: [openstack]
    data["clouds.yaml"]|yaml.clouds.openstack.auth.application_credential_id: "0089123"
    data.cacert: {has: [BEGIN CERTIFICATE]}
