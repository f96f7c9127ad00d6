# With every-key-private and umbrella, this sets each key of the values, for a group or its defaults.
kubernetesVersion: 1.34.3
machineImage: node-{{ .Values.kubernetesVersion }}
machineSSHKeyName: laptop
machineMetadata: {team: platform}
projectPrefix: clusters.example.org
clusterAnnotations: {example.org/owner: Platform team}
osDistro: ubuntu

kubeNetwork:
  pods: {cidrBlocks: [10.244.0.0/16]}
  services: {cidrBlocks: [10.96.0.0/12]}
  serviceDomain: inner.example
  apiServerPort: 7443

clusterNetworking:
  externalNetworkId: 33333333-aaaa-4bbb-8ccc-000000000003
  manageSecurityGroups: true
  allowAllInClusterTraffic: true
  dnsNameservers: [192.0.2.53]
  internalNetwork: {nodeCidr: 10.40.0.0/22}
  workerNodesSecurityGroupRules:
    - &ssh
      name: ssh
      direction: ingress
      etherType: IPv4
      protocol: tcp
      portRangeMin: 22
      portRangeMax: 22
      remoteIPPrefix: 198.51.100.0/24
  controlPlaneNodesSecurityGroupRules: [*ssh]

apiServer:
  enableLoadBalancer: true
  loadBalancerProvider: amphora
  allowedCIDRs: [198.51.100.0/24]
  associateFloatingIP: true
  floatingIP: 203.0.113.20
  fixedIP: 10.40.0.10
  port: 7443
  logLevel: 3
  admissionConfiguration:
    PodSecurity:
      apiVersion: pod-security.admission.config.k8s.io/v1
      kind: PodSecurityConfiguration
      defaults: {enforce: baseline}

oidc:
  issuerUrl: https://sso.example.org/realms/staff
  clientId: kubernetes
  usernameClaim: email
  usernamePrefix: "sso:"
  groupsClaim: teams
  groupsPrefix: "team:"
  signingAlgs: ES256

trustedCAs:
  harbor: &ca |
    -----BEGIN CERTIFICATE-----
    MIIBhjCCAS2gAwIBAgIUHaMnaT3xPa6HbFbynNvkbAF08fAwCgYIKoZIzj0EAwIw
    GTEXMBUGA1UEAwwORXhhbXBsZSBSb290IEIwHhcNMjYxMjI1MDcyNjIzWhcNNDYx
    MjIwMDcyNjIzWjAZMRcwFQYDVQQDDA5FeGFtcGxlIFJvb3QgQjBZMBMGByqGSM49
    AgEGCCqGSM49AwEHA0IABAtU1D6iniTiiwfKQbeU/4CloG9syNyI3FT8T8eNbZvr
    Tg+X0QiRSOcEUn371AepN6idQpv988k8iia09/DxF12jUzBRMB0GA1UdDgQWBBQn
    9HyP4/+Z4/2H0qnQiaE7GimZYDAfBgNVHSMEGDAWgBQn9HyP4/+Z4/2H0qnQiaE7
    GimZYDAPBgNVHRMBAf8EBTADAQH/MAoGCCqGSM49BAMCA0cAMEQCIGlvZbKxAj2u
    IFAHpGStUwoxd53X3Y8ZF20I5tjGAevDAiBQ3R2CB5xIhzbR6Uy0oqA0hQUfCkfE
    Vu/+GTVNQv+/7A==
    -----END CERTIFICATE-----

authWebhook: azimuth-authorization-webhook
azimuthAuthorizationWebhook:
  server: https://portal.example.org/authorize
  webhookVersion: v1beta1
  timeout: 5s
  failurePolicy: NoOpinion
  tls: {enabled: true, cert: *ca}
  filteredNamespaces: [kube-system, monitoring]
  extraPreFilters: [request.user != "admin"]
  additionalAuthorizers:
    - {type: Node, name: nodes}
    - {type: RBAC, name: roles}

registryMirrors:
  docker.io: [https://harbor.example.org/v2/hub]
  ghcr.io:
    upstream: https://ghcr.example.org
    mirrors:
      - {url: "https://cache.example.org", capabilities: [pull], skipVerify: true, overridePath: false}
registryAuth:
  harbor.example.org: {username: puller, password: fake-registry-password}
additionalPackages: [nfs-common, jq]

etcd:
  dataDir: /var/lib/etcd-data
  extraArgs: {election-timeout: "2500", snapshot-count: "5000"}
  blockDevice: {size: 10, type: Volume, volumeType: nvme, availabilityZone: rack-1}
  encryption: {enabled: true, provider: aescbc, resources: [secrets, configmaps]}

controlPlane:
  machineCount: 1
  kubernetesVersion: v1.34.4
  machineFlavor: c2.r4
  machineImage: control-{{.Values.kubernetesVersion}}
  machineMetadata: {role: control}
  serverGroupId: 44444444-aaaa-4bbb-8ccc-000000000004
  machineRootVolume: {diskSize: 40, volumeType: ssd, availabilityZone: rack-1}
  additionalBlockDevices:
    logs: {size: 5, type: Volume, volumeType: hdd, availabilityZone: rack-2}
    swap: {size: 2, type: Local}
  omitFailureDomain: false
  failureDomains: [hall-a, hall-b]
  nodeLabels: {tier: control}
  nodeDrainTimeout: 1m
  nodeVolumeDetachTimeout: 2m
  nodeDeletionTimeout: 3m
  certificatesExpiryDays: 30
  remediationStrategy: {maxRetry: 5, retryPeriod: 10m, minHealthyPeriod: 2h}
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1}
  healthCheck: &health
    enabled: true
    spec:
      maxUnhealthy: 2
      unhealthyRange: "[1-2]"
      nodeStartupTimeout: 20m
      unhealthyConditions:
        - {type: DiskPressure, status: "True", timeout: 15m}
      unhealthyMachineConditions:
        - {type: NodeHealthy, status: "False", timeout: 25m}
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer:
        timeoutForControlPlane: 8m
        certSANs: [api.example.org]
    joinConfiguration:
      discovery: {timeout: 90s}
    preKubeadmCommands: [echo before]
    postKubeadmCommands: [echo after]
    kubeProxyConfiguration: {mode: ipvs}

nodeGroupDefaults:
  machineFlavor: c4.r8
  machineMetadata: {role: work}
  nodeLabels: {tier: work}
  nodeDrainTimeout: 4m
  nodeVolumeDetachTimeout: 6m
  nodeDeletionTimeout: 7m
  kubeadmConfigSpec:
    files:
      - {path: /etc/motd, content: "This is {{ local_hostname }}\n"}

nodeGroups:
  - name: data
    machineCount: 1
    kubernetesVersion: 1.34.2
    machineImage: data-node
    failureDomain: hall-b
    serverGroupId: 55555555-aaaa-4bbb-8ccc-000000000005
    machineRootVolume: {diskSize: 100, volumeType: ssd, availabilityZone: rack-2}
    additionalBlockDevices:
      scratch: {size: 500, type: Volume, volumeType: hdd, availabilityZone: rack-2}
    nodeLabels: {example.org/storage: true}
    healthCheck: *health
    rolloutStrategy:
      type: RollingUpdate
      rollingUpdate: {maxSurge: 25%, maxUnavailable: 2, deletePolicy: Oldest}
      remediation: {maxInFlight: 2}
  - name: burst
    autoscale: true
    machineCountMin: 0
    machineCountMax: 6
