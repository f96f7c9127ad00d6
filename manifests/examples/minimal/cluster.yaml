# Three control-plane machines and two workers. Copy this directory under the cluster's name, put
# the clouds.yaml from your cloud's dashboard beside this file, and run `capo-boot up DIR`.
kubernetesVersion: 1.34.3

# A Glance image that has kubeadm, the kubelet and containerd of that version.
machineImage: ubuntu-noble-kube-v{{ .Values.kubernetesVersion }}

# A Nova key pair, for SSH to the machines.
# machineSSHKeyName: laptop

# The first is needed if the cloud has several external networks, and the second if its subnets
# get no resolver by default.
# clusterNetworking:
#   externalNetworkId: 00000000-0000-0000-0000-000000000000
#   dnsNameservers: [192.0.2.53]

controlPlane:
  machineFlavor: m1.medium
  machineCount: 3

nodeGroups:
  - name: md-0
    machineFlavor: m1.large
    machineCount: 2
