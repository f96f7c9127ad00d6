# The defaults under a cluster's values. The keys are those of the openstack-cluster chart.
projectPrefix: capi.stackhpc.com
osDistro: ubuntu

kubeNetwork:
  pods:
    cidrBlocks: [172.16.0.0/13]
  services:
    cidrBlocks: [172.24.0.0/13]
  serviceDomain: cluster.local

clusterNetworking:
  disableExternalNetwork: false
  manageSecurityGroups: true
  allowAllInClusterTraffic: true
  internalNetwork:
    nodeCidr: 192.168.3.0/24

apiServer:
  enableLoadBalancer: true
  associateFloatingIP: true
  port: 6443
  logLevel: 2

oidc:
  usernameClaim: sub
  usernamePrefix: "oidc:"
  groupsClaim: groups
  groupsPrefix: "oidc:"
  signingAlgs: RS256

authWebhook: none
azimuthAuthorizationWebhook:
  webhookVersion: v1
  timeout: 10s
  failurePolicy: Deny
  tls: {enabled: true}
  filteredNamespaces: [kube-system, openstack-system]
  additionalAuthorizers:
    - {type: Node, name: node}
    - {type: RBAC, name: rbac}

etcd:
  dataDir: /var/lib/etcd
  extraArgs:
    # Cloud disks are slower than etcd's own timing expects.
    heartbeat-interval: "500"
    election-timeout: "5000"
    quota-backend-bytes: "4294967296"
    listen-metrics-urls: http://0.0.0.0:2381
  encryption: {enabled: false, provider: secretbox, resources: [secrets]}

controlPlane:
  machineCount: 3
  omitFailureDomain: true
  nodeDrainTimeout: 5m
  nodeVolumeDetachTimeout: 5m
  nodeDeletionTimeout: 5m
  remediationStrategy: {maxRetry: 3, retryPeriod: 20m, minHealthyPeriod: 1h}
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1}
  healthCheck:
    enabled: true
    spec:
      maxUnhealthy: 1
      nodeStartupTimeout: 30m
      unhealthyConditions: &not-ready
        - {type: Ready, status: Unknown, timeout: 5m}
        - {type: Ready, status: "False", timeout: 5m}
  kubeadmConfigSpec:
    initConfiguration: &registration
      nodeRegistration:
        # cloud-init fills these in on the node.
        name: "{{ local_hostname }}"
        kubeletExtraArgs:
          provider-id: "openstack:///{{ instance_id }}"
          cloud-provider: external
    joinConfiguration: *registration
    clusterConfiguration:
      controllerManager:
        extraArgs: {cloud-provider: external, bind-address: 0.0.0.0}
      scheduler:
        extraArgs: {bind-address: 0.0.0.0}
    kubeProxyConfiguration:
      metricsBindAddress: 0.0.0.0:10249

nodeGroupDefaults:
  nodeDrainTimeout: 5m
  nodeVolumeDetachTimeout: 5m
  nodeDeletionTimeout: 5m
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1, deletePolicy: Random}
  healthCheck:
    enabled: true
    spec:
      maxUnhealthy: 100%
      nodeStartupTimeout: 30m
      unhealthyConditions: *not-ready
  kubeadmConfigSpec:
    joinConfiguration: *registration

nodeGroups:
  - {name: md-0, machineCount: 3}
