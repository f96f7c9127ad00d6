# The add-on catalogue.
#
# key          where the user's settings for it are, under `addons`
# valuesKey    where their chart values are, under `key`
# first        installed as soon as the API answers, since no Node gets ready without it
# versions     the chart's version for each Kubernetes minor, in place of chart.version
# idValue      the chart value that takes the installation's ID, which marks cloud resources as ours
# cloudConfig  it needs the cloud-config Secret, whose checksum goes into these pod annotations

- name: cni-calico
  key: cni.calico
  valuesKey: release.values
  first: true
  namespace: tigera-operator
  chart: {repo: https://docs.tigera.io/calico/charts, name: tigera-operator, version: v3.31.5}
  values:
    nodeSelector: &control-plane
      node-role.kubernetes.io/control-plane: ""
    installation:
      calicoNetwork:
        # Neutron drops packets from pod addresses unless they are wrapped.
        bgp: Disabled
        nodeAddressAutodetectionV4: {kubernetes: NodeInternalIP}
    goldmane: {enabled: false}
    whisker: {enabled: false}
  podNetwork:
    # For a Cluster that names none.
    default: 172.16.0.0/13
    poolsValue: installation.calicoNetwork.ipPools
    pool: {blockSize: 26, encapsulation: VXLAN, natOutgoing: Enabled}
  # Added to managed security groups that do not allow all traffic between nodes.
  securityRules:
    - &between-nodes
      name: Calico VXLAN
      direction: ingress
      etherType: IPv4
      remoteManagedGroups: [controlplane, worker]
      protocol: udp
      portRangeMin: 4789
      portRangeMax: 4789
    - <<: *between-nodes
      name: Calico Typha
      protocol: tcp
      portRangeMin: 5473
      portRangeMax: 5473

- name: ccm-openstack
  key: openstack.ccm
  valuesKey: values
  first: true
  namespace: openstack-system
  chart:
    repo: &cloud-provider https://kubernetes.github.io/cloud-provider-openstack
    name: openstack-cloud-controller-manager
  versions: {33: 2.33.1, 34: 2.34.2, 35: 2.35.0, 36: 2.36.0}
  idValue: cluster.name
  cloudConfig: [podAnnotations]
  values:
    secret: {create: false, name: cloud-config}
    nodeSelector: *control-plane
    tolerations:
      - &on-control-plane {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      - {key: node.cloudprovider.kubernetes.io/uninitialized, value: "true", effect: NoSchedule}
      # Otherwise it waits for the CNI, which waits for the addresses that it gives to Nodes.
      - {key: node.kubernetes.io/not-ready, effect: NoSchedule}
    # The chart would mount the cluster's CA keys.
    extraVolumes: []
    extraVolumeMounts: []

- name: csi-cinder
  key: openstack.csiCinder
  valuesKey: values
  namespace: openstack-system
  chart: {repo: *cloud-provider, name: openstack-cinder-csi}
  versions: {33: 2.33.1, 34: 2.34.3, 35: 2.35.0, 36: 2.36.0}
  idValue: clusterID
  cloudConfig: [csi.plugin.controllerPlugin.podAnnotations, csi.plugin.nodePlugin.podAnnotations]
  values:
    secret: {enabled: true, create: false, name: cloud-config}
    storageClass: {enabled: false}
    csi:
      # Volumes and servers may have different zones.
      provisioner: {topology: "false"}
      plugin:
        volumes: []
        volumeMounts:
          - {name: cloud-config, mountPath: /etc/config, readOnly: true}
        controllerPlugin:
          nodeSelector: *control-plane
          tolerations: [*on-control-plane]
  # Also marks the add-on as needing Cinder.
  defaultStorageClass:
    enabled: true
    name: csi-cinder
    isClusterDefault: true
    reclaimPolicy: Delete
    allowVolumeExpansion: true
    volumeBindingMode: WaitForFirstConsumer
    # Left out if Cinder has no such zone.
    availabilityZone: nova

- name: metrics-server
  key: metricsServer
  valuesKey: release.values
  namespace: kube-system
  chart: {repo: https://kubernetes-sigs.github.io/metrics-server, name: metrics-server, version: 3.13.0}
  values:
    # kubeadm's kubelets sign their own serving certificates.
    args: [--kubelet-insecure-tls]
  valuesWithoutWorkers:
    tolerations: [*on-control-plane]
