# Drivers for GPUs and network cards, and the node labels that they all go by.

- name: node-feature-discovery
  key: nodeFeatureDiscovery
  onInChart: true
  namespace: node-feature-discovery
  privileged: true
  chart:
    repo: https://kubernetes-sigs.github.io/node-feature-discovery/charts
    name: node-feature-discovery
    version: 0.18.3
  values:
    master: {extraLabelNs: [nvidia.com]}
    worker:
      tolerations:
        - {operator: Exists, effect: NoSchedule}
        # AMD's operator sets this while it partitions a GPU.
        - {key: amd-dcm, value: up, effect: NoExecute}
      config:
        sources:
          pci:
            # Network and display controllers, co-processors, and accelerators.
            deviceClassWhitelist: ["02", "03", "0b40", "12"]
            deviceLabelFields: [vendor]
  tolerations: [gc.tolerations]

- name: nvidia-gpu-operator
  key: nvidiaGPUOperator
  onInChart: true
  needs: [node-feature-discovery]
  after: [kube-prometheus-stack]
  namespace: gpu-operator
  privileged: true
  chart: {repo: &nvidia https://helm.ngc.nvidia.com/nvidia, name: gpu-operator, version: v26.3.1}
  values:
    nfd: {enabled: false}
    nodeStatusExporter: {enabled: true}
  valuesWith:
    kube-prometheus-stack:
      dcgmExporter: {serviceMonitor: {enabled: true}}

- name: mellanox-network-operator
  key: mellanoxNetworkOperator
  onInChart: true
  needs: [node-feature-discovery]
  namespace: network-operator
  privileged: true
  chart: {repo: *nvidia, name: network-operator, version: 26.1.1}
  values:
    nfd: {enabled: false}

- name: amd-gpu-operator
  key: amdGPUOperator
  optIn: [amdGPUOperator]
  needs: [cert-manager, node-feature-discovery]
  after: [kube-prometheus-stack]
  namespace: kube-amd-gpu
  privileged: true
  chart: {repo: https://rocm.github.io/gpu-operator, name: gpu-operator-charts, version: v1.5.0}
  values:
    node-feature-discovery: {enabled: false}
    # The kernel's own driver is used, so no module is built.
    kmm: {enabled: false, watch: false}
  valuesWith:
    kube-prometheus-stack:
      deviceConfig:
        spec: {metricsExporter: {prometheus: {serviceMonitor: {enable: true}}}}

- name: intel-device-plugin-operator
  key: intelDevicePlugin.operator
  optIn: [intelDevicePlugin]
  needs: [cert-manager, node-feature-discovery]
  namespace: intel
  privileged: true
  chart: {repo: &intel https://intel.github.io/helm-charts, name: intel-device-plugins-operator, version: 0.32.0}
  values:
    manager: {devices: {gpu: true}}
    resources:
      requests: {memory: 160Mi}
      limits: {memory: 200Mi}
  tolerations: [tolerations]

- name: intel-device-plugin-gpu
  key: intelDevicePlugin.gpuPlugin
  optIn: [intelDevicePlugin]
  needs: [node-feature-discovery]
  after: [intel-device-plugin-operator]
  namespace: intel
  privileged: true
  chart: {repo: *intel, name: intel-device-plugins-gpu, version: 0.36.0}
  values:
    tolerations:
      - {key: gpu.intel.com/i915, operator: Exists, effect: NoSchedule}
