# Values that turn on every add-on which can be on beside the defaults.
authWebhook: k8s-keystone-auth
nodeGroups: [{name: md-0, autoscale: true, machineCountMin: 1, machineCountMax: 3}]
addons:
  cni: {calico: {globalNetworkPolicy: {enabled: true}}}
  csi: {cephfs: {enabled: true}}
  openstack: {csiManila: {enabled: true}}
  ingress: {enabled: true}
  monitoring: {enabled: true}
  amdGPUOperator: {enabled: true}
  certManager: {enabled: true}
  etcdDefrag: {enabled: true}
  headlamp: {enabled: true}
  intelDevicePlugin: {enabled: true}
  mellanoxNetworkOperator: {enabled: true}
  nodeFeatureDiscovery: {enabled: true}
  nodeProblemDetector: {enabled: true}
  nvidiaGPUOperator: {enabled: true}
  reloader: {enabled: true}
