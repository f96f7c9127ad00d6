# What keeps a cluster in order.

- name: cert-manager
  key: certManager
  optIn: [certManager]
  namespace: cert-manager
  chart: {repo: https://charts.jetstack.io, name: cert-manager, version: v1.17.0}
  values:
    crds: {enabled: true}
  tolerations: [tolerations, cainjector.tolerations, startupapicheck.tolerations, webhook.tolerations]

- name: etcd-defrag
  key: etcdDefrag
  onInChart: true
  namespace: kube-system
  chart: {repo: https://azimuth-cloud.github.io/capi-helm-charts, name: etcd-defrag, version: 0.27.0}

- name: reloader
  key: reloader
  optIn: [reloader]
  namespace: openstack-system
  chart: {repo: https://stakater.github.io/stakater-charts, name: reloader, version: 2.2.11}
  values:
    reloader: {watchGlobally: false}
  tolerations: [reloader.deployment.tolerations]

- name: headlamp
  key: headlamp
  optIn: [headlamp]
  namespace: headlamp
  chart: {repo: https://kubernetes-sigs.github.io/headlamp, name: headlamp, version: 0.43.0}
  tolerations: [tolerations]

- name: cluster-autoscaler
  key: clusterAutoscaler
  askedBy: autoscale
  stage: afterPivot
  namespace: kube-system
  chart: {repo: https://kubernetes.github.io/autoscaler, name: cluster-autoscaler, version: 9.59.0}
  # It simulates the scheduler of its own minor.
  imageTags: {33: v1.33.6, 34: v1.34.5, 35: v1.35.2, 36: v1.36.1}
  values:
    cloudProvider: clusterapi
    clusterAPIMode: incluster-incluster
    autoDiscovery: {clusterName: $clusterName, namespace: $clusterNamespace}
    fullnameOverride: cluster-autoscaler
    extraArgs:
      cordon-node-before-terminating: "true"
      expander: least-waste,random
      skip-nodes-with-custom-controller-pods: "false"
      skip-nodes-with-local-storage: "false"
    rbac:
      additionalRules:
        # Where it learns the size of a group that has no node yet.
        - apiGroups: [infrastructure.cluster.x-k8s.io]
          resources: [openstackmachinetemplates]
          verbs: [get, list, watch]
    # It must outlive the last worker.
    tolerations:
      - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
    securityContext: {runAsNonRoot: true, runAsUser: 1001, seccompProfile: {type: RuntimeDefault}}
    containerSecurityContext:
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      readOnlyRootFilesystem: true
