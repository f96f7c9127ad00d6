# Metrics, logs and alerts.

- name: metrics-server
  key: metricsServer
  namespace: kube-system
  chart: {repo: https://kubernetes-sigs.github.io/metrics-server, name: metrics-server, version: 3.13.0}
  values:
    # kubeadm's kubelets sign their own serving certificates.
    args: [--kubelet-insecure-tls]
    # The autoscaler evicts no pod of kube-system that lacks one.
    podDisruptionBudget: {enabled: true, maxUnavailable: 1}
  tolerations: [tolerations]

- name: kube-prometheus-stack
  key: monitoring.kubePrometheusStack
  optIn: [monitoring]
  namespace: monitoring-system
  privileged: true
  chart:
    repo: &prometheus https://prometheus-community.github.io/helm-charts
    name: kube-prometheus-stack
    version: 85.0.2
  values:
    prometheus:
      prometheusSpec:
        retention: 90d
        storageSpec: &volume
          volumeClaimTemplate:
            spec:
              accessModes: [ReadWriteOnce]
              resources: {requests: {storage: 10Gi}}
        # Otherwise it heeds only those that its own release made.
        serviceMonitorSelectorNilUsesHelmValues: false
        podMonitorSelectorNilUsesHelmValues: false
        ruleSelectorNilUsesHelmValues: false
    alertmanager:
      config:
        route: {group_by: ["..."]}
      alertmanagerSpec:
        retention: 168h
        storage: *volume
        # An AlertmanagerConfig with this label routes the alerts of every namespace.
        alertmanagerConfigSelector:
          matchLabels: {alertmanager: kube-prometheus-stack-alertmanager}
        alertmanagerConfigMatcherStrategy: {type: None}
    grafana:
      sidecar:
        dashboards: {searchNamespace: ALL}
  # The rest of the volume is for the write-ahead log.
  sizeLimit:
    value: prometheus.prometheusSpec.retentionSize
    percent: 85
    of: prometheus.prometheusSpec.storageSpec.volumeClaimTemplate.spec.resources.requests.storage
  tolerations:
    - alertmanager.alertmanagerSpec.tolerations
    - grafana.tolerations
    - kube-state-metrics.tolerations
    - prometheus.prometheusSpec.tolerations
    - prometheusOperator.admissionWebhooks.patch.tolerations
    - prometheusOperator.tolerations

- name: loki-stack
  key: monitoring.lokiStack
  optIn: [monitoring]
  after: [kube-prometheus-stack]
  namespace: monitoring-system
  privileged: true
  chart: {repo: https://grafana.github.io/helm-charts, name: loki-stack, version: 2.10.2}
  values:
    loki:
      # Grafana refuses a second default beside Prometheus.
      isDefault: false
      persistence: {enabled: true, size: 10Gi}
      config:
        compactor: {retention_enabled: true}
        limits_config: {retention_period: 72h}
    # The nodes' journals, beside the pods' logs.
    promtail:
      extraVolumes:
        - {name: journal, hostPath: {path: /var/log/journal}}
        - {name: machine-id, hostPath: {path: /etc/machine-id}}
      extraVolumeMounts:
        - {name: journal, mountPath: /var/log/journal, readOnly: true}
        - {name: machine-id, mountPath: /etc/machine-id, readOnly: true}
      config:
        snippets:
          extraScrapeConfigs: |
            - job_name: journal
              journal: {path: /var/log/journal, max_age: 12h, labels: {job: systemd-journal}}
              relabel_configs:
                - {target_label: hostname, source_labels: [__journal__hostname]}
                - {target_label: level, source_labels: [__journal_priority_keyword]}
                - {target_label: unit, source_labels: [__journal__systemd_unit]}
  valuesWith:
    kube-prometheus-stack:
      loki: &scraped {serviceMonitor: {enabled: true}}
      promtail: *scraped
  tolerations: [loki.tolerations]

- name: prometheus-blackbox-exporter
  key: monitoring.blackboxExporter
  optIn: [monitoring]
  after: [kube-prometheus-stack]
  namespace: monitoring-system
  chart: {repo: *prometheus, name: prometheus-blackbox-exporter, version: 11.9.1}
  valuesWith:
    kube-prometheus-stack: *scraped
  options:
    openstackAuthUrlTarget:
      serviceMonitor:
        targets: [{name: openstack-auth-url, url: $keystoneUrl}]
  tolerations: [tolerations]

- name: node-problem-detector
  key: nodeProblemDetector
  onInChart: true
  after: [kube-prometheus-stack]
  namespace: node-problem-detector
  privileged: true
  chart: {repo: https://charts.deliveryhero.io, name: node-problem-detector, version: 2.3.14}
  valuesWith:
    kube-prometheus-stack:
      metrics: {<<: *scraped, enabled: true, prometheusRule: {enabled: true}}
