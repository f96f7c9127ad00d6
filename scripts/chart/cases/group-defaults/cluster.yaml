# The keys that tests/inputs sets only in a group, here set for all groups.
kubernetesVersion: 1.34.3
machineImage: node-1.34.3
authWebhook: k8s-keystone-auth
addons:
  cni: {type: cilium}
controlPlane:
  machineFlavor: c2.r4
nodeGroupDefaults:
  machineFlavor: c4.r8
  machineCount: 2
  kubernetesVersion: 1.34.2
  machineImage: worker-{{ .Values.kubernetesVersion }}
  failureDomain: hall-a
  serverGroupId: 55555555-aaaa-4bbb-8ccc-000000000005
  machineRootVolume: {diskSize: 60, volumeType: ssd, availabilityZone: rack-2}
  additionalBlockDevices:
    scratch: {size: 50, type: Volume, volumeType: hdd, availabilityZone: rack-1}
  machineNetworking:
    ports:
      - network: {id: 22222222-aaaa-4bbb-8ccc-000000000002}
      - network: {name: storage, tagsAny: "a,b", notTags: c, notTagsAny: [d]}
      - network: {filter: {name: backup}}
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 2, maxUnavailable: 10%, deletePolicy: Newest}
    remediation: {maxInFlight: 50%}
  healthCheck:
    enabled: true
    spec:
      unhealthyRange: "[1-3]"
      nodeStartupTimeout: 12m
      unhealthyConditions:
        - {type: MemoryPressure, status: "True", timeout: 8m}
      unhealthyMachineConditions:
        - {type: NodeHealthy, status: "False", timeout: 9m}
nodeGroups:
  - name: plain
