# The keys that tests/inputs sets only for all groups, here set in one, and those that
# group-defaults rules out.
kubernetesVersion: 1.34.3
machineImage: flatcar-1.34.3
machineMetadata: {team: platform}
osDistro: flatcar
additionalPackages: [jq]
authWebhook: azimuth-authorization-webhook
azimuthAuthorizationWebhook:
  server: https://portal.example.org/authorize
  tls: {enabled: false}
controlPlane:
  machineFlavor: c2.r4
nodeGroupDefaults:
  machineFlavor: c4.r8
  machineImageId: 11111111-aaaa-4bbb-8ccc-000000000001
  machineConfigDrive: true
  autoscale: true
  machineCountMin: 1
  machineCountMax: 4
  kubeadmConfigSpec:
    preKubeadmCommands: [echo all]
nodeGroups:
  # First, or its metadata leaks between the chart's two hashes of the other group's template, and
  # the MachineDeployment names a template that is not there.
  - name: special
    machineConfigDrive: false
    machineMetadata: {role: special}
    nodeDrainTimeout: 11m
    nodeVolumeDetachTimeout: 12m
    nodeDeletionTimeout: 13m
    kubeadmConfigSpec:
      preKubeadmCommands: [echo special]
      files:
        - {path: /etc/motd, content: "Special\n"}
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: {max-pods: "50"}
          taints: [{key: special, effect: NoSchedule}]
  - name: plain
