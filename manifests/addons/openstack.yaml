# What ties the cluster to OpenStack: its nodes, load balancers, storage and users.

- name: ccm-openstack
  key: openstack.ccm
  stage: first
  namespace: openstack-system
  namespaceKey: openstack.targetNamespace
  privileged: true
  chart:
    repo: &cloud-provider https://kubernetes.github.io/cloud-provider-openstack
    name: openstack-cloud-controller-manager
  versions: {33: 2.33.1, 34: 2.34.2, 35: 2.35.0, 36: 2.36.0}
  idValue: cluster.name
  cloudConfig: [podAnnotations]
  values:
    secret: {create: false, name: cloud-config}
    nodeSelector: &control-plane
      node-role.kubernetes.io/control-plane: ""
    tolerations:
      - &on-control-plane {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      - {key: node.cloudprovider.kubernetes.io/uninitialized, value: "true", effect: NoSchedule}
      # Otherwise it waits for the CNI, which waits for the addresses that it gives to Nodes.
      - {key: node.kubernetes.io/not-ready, effect: NoSchedule}
      - {key: node.cilium.io/agent-not-ready, operator: Exists}
    # The chart would mount the cluster's CA keys.
    extraVolumes: []
    extraVolumeMounts: []
  valuesWith: &reloaded
    reloader:
      commonAnnotations: {secret.reloader.stakater.com/reload: cloud-config}

- name: csi-cinder
  key: openstack.csiCinder
  namespace: openstack-system
  namespaceKey: openstack.targetNamespace
  privileged: true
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
  valuesWith: *reloaded
  storage:
    service: cinder
    object: {provisioner: cinder.csi.openstack.org}
    defaultClass: {name: csi-cinder, isClusterDefault: true}
    everyClass:
      <<: &class
        enabled: true
        reclaimPolicy: Delete
        allowVolumeExpansion: true
        volumeBindingMode: WaitForFirstConsumer
      # Left out if Cinder has no such zone.
      availabilityZone: nova

- name: csi-cephfs
  key: csi.cephfs
  optIn: [csi.cephfs]
  namespace: csi-ceph-system
  privileged: true
  chart: {repo: https://ceph.github.io/csi-charts, name: ceph-csi-cephfs, version: 3.11.0}
  values:
    # Three would need three workers.
    provisioner: {replicaCount: 1}
    nodeplugin:
      tolerations: [*on-control-plane]
  tolerations: [provisioner.tolerations]

- name: csi-manila
  callsCloud: true
  key: openstack.csiManila
  optIn: [openstack.csiManila]
  namespace: openstack-system
  namespaceKey: openstack.targetNamespace
  privileged: true
  chart: {repo: *cloud-provider, name: openstack-manila-csi, version: 2.30.0}
  idValue: csimanila.clusterID
  values:
    nodeplugin:
      tolerations: [*on-control-plane]
  valuesWith:
    csi-cephfs:
      shareProtocols:
        - protocolSelector: CEPHFS
          fsGroupPolicy: None
          fwdNodePluginEndpoint: {dir: /var/lib/kubelet/plugins/cephfs.csi.ceph.com, sockFile: csi.sock}
  tolerations: [controllerplugin.tolerations]
  storage:
    service: manila
    object:
      parameters:
        csi.storage.k8s.io/provisioner-secret-name: &login csi-manila-credentials
        csi.storage.k8s.io/provisioner-secret-namespace: $namespace
        csi.storage.k8s.io/controller-expand-secret-name: *login
        csi.storage.k8s.io/controller-expand-secret-namespace: $namespace
        csi.storage.k8s.io/node-stage-secret-name: *login
        csi.storage.k8s.io/node-stage-secret-namespace: $namespace
        csi.storage.k8s.io/node-publish-secret-name: *login
        csi.storage.k8s.io/node-publish-secret-namespace: $namespace
    objectWith:
      csi-cephfs: {provisioner: cephfs.manila.csi.openstack.org, parameters: {type: cephfs}}
    defaultClass: {name: csi-manila}
    everyClass: *class

- name: k8s-keystone-auth
  callsCloud: true
  key: openstack.k8sKeystoneAuth
  askedBy: authWebhook
  namespace: kube-system
  namespaceKey: openstack.k8sKeystoneAuth.targetNamespace
  privileged: true
  chart: {repo: https://catalyst-cloud.github.io/capi-plugin-helm-charts, name: k8s-keystone-auth, version: 1.5.1}
  values:
    openstackAuthUrl: $keystoneUrl
    projectId: $projectId
