# The CNIs. src/config/addons/catalogue.rs explains the fields of a row.

- name: cni-calico
  key: cni.calico
  cniType: calico
  stage: first
  namespace: tigera-operator
  privileged: true
  chart: {repo: https://docs.tigera.io/calico/charts, name: tigera-operator, version: v3.31.5}
  values:
    nodeSelector:
      node-role.kubernetes.io/control-plane: ""
    installation:
      calicoNetwork:
        # Neutron drops packets from pod addresses unless they are wrapped.
        bgp: Disabled
        nodeAddressAutodetectionV4: {kubernetes: NodeInternalIP}
    goldmane: {enabled: false}
    whisker: {enabled: false}
  laterImages:
    installation.enabled:
      - quay.io/calico/cni
      - quay.io/calico/kube-controllers
      - quay.io/calico/node
      - quay.io/calico/pod2daemon-flexvol
      - quay.io/calico/typha
    apiServer.enabled: [quay.io/calico/apiserver]
    goldmane.enabled: [quay.io/calico/goldmane]
    whisker.enabled: [quay.io/calico/whisker, quay.io/calico/whisker-backend]
  podNetwork:
    default: &pods 172.16.0.0/13
    pools:
      value: installation.calicoNetwork.ipPools
      each: {blockSize: 26, encapsulation: VXLAN, natOutgoing: Enabled}
  securityRules:
    - &between-nodes
      name: Calico VXLAN
      direction: ingress
      etherType: IPv4
      remoteManagedGroups: [controlplane, worker]
      protocol: udp
      portRangeMin: 4789
      portRangeMax: 4789
    - {<<: *between-nodes, name: Calico Typha, protocol: tcp, portRangeMin: 5473, portRangeMax: 5473}

- name: cni-calico-policy
  key: cni.calico.globalNetworkPolicy
  cniType: calico
  onInChart: true
  after: [cni-calico]
  namespace: tigera-operator
  egressPolicy:
    # The metadata service, from which a pod could read its node's user data.
    denyEgressCidrs: [169.254.169.254/32]
    denyv6EgressCidrs: ["fe80::a9fe:a9fe/128"]
    denyNamespaceSelector: kubernetes.io/metadata.name != 'openstack-system'
    denyPriority: 10
    allowEgressCidrs: [0.0.0.0/0]
    allowv6EgressCidrs: ["::/0"]
    allowPriority: 20

- name: cni-cilium
  key: cni.cilium
  cniType: cilium
  stage: first
  namespace: kube-system
  chart: {repo: https://helm.cilium.io, name: cilium, version: 1.19.3}
  values:
    # Otherwise pods get addresses from 10.0.0.0/8, whatever the Cluster says.
    ipam: {mode: kubernetes}
    # Two would need two nodes.
    operator: {replicas: 1}
    kubeProxyReplacement: true
    # Without kube-proxy, no Service leads to the API until Cilium runs.
    k8sServiceHost: $apiHost
    k8sServicePort: $apiPort
  replacesKubeProxy: kubeProxyReplacement
  podNetwork: {default: *pods}
  securityRules:
    - {<<: *between-nodes, name: Cilium VXLAN, portRangeMin: 8472, portRangeMax: 8472}
    - {<<: *between-nodes, name: Cilium health, protocol: tcp, portRangeMin: 4240, portRangeMax: 4240}
    - {<<: *between-nodes, name: Hubble, protocol: tcp, portRangeMin: 4244, portRangeMax: 4244}
