- kind: OpenStackMachineTemplate
  name: minimal-control-plane-a31e1995
  spec:
    template:
      spec:
        flavor: c2.r4
        identityRef:
          cloudName: openstack
          name: minimal-cloud-credentials
        image:
          filter:
            name: ubuntu-noble-kube-v1.34.3
        sshKeyName: laptop
- kind: KubeadmConfigTemplate
  name: minimal-md-0-25372b49
  spec:
    template:
      spec:
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - name: cloud-provider
              value: external
            - name: node-labels
              value: capi.stackhpc.com/node-group=md-0
            - name: provider-id
              value: openstack:///{{ instance_id }}
            name: "{{ local_hostname }}"
        preKubeadmCommands:
        - |
          mkdir -p /etc/containerd/certs.d /etc/containerd/conf.d
          if grep -Eqs '^version *= *2' /etc/containerd/config.toml &&
            ! grep -Eq '^[[:space:]]*(\[.*\.registry[].]|registry\.)' /etc/containerd/config.toml
          then
            printf '\n%s\n  %s\n' '[plugins."io.containerd.grpc.v1.cri".registry]' \
              'config_path = "/etc/containerd/certs.d"' >>/etc/containerd/config.toml
            systemctl restart containerd
          fi
- kind: OpenStackMachineTemplate
  name: minimal-md-0-bb3b0f47
  spec:
    template:
      spec:
        flavor: c8.r32
        identityRef:
          cloudName: openstack
          name: minimal-cloud-credentials
        image:
          filter:
            name: ubuntu-noble-kube-v1.34.3
        sshKeyName: laptop
- kind: KubeadmControlPlane
  name: minimal-control-plane
  spec:
    kubeadmConfigSpec:
      clusterConfiguration:
        apiServer:
          extraArgs:
          - name: admission-control-config-file
            value: /etc/kubernetes/admission/configuration.yaml
          - name: v
            value: "2"
          extraVolumes:
          - hostPath: /etc/kubernetes/admission
            mountPath: /etc/kubernetes/admission
            name: admission-configuration
            pathType: Directory
            readOnly: true
        controllerManager:
          extraArgs:
          - name: bind-address
            value: "0.0.0.0"
          - name: cloud-provider
            value: external
        etcd:
          local:
            dataDir: /var/lib/etcd
            extraArgs:
            - name: election-timeout
              value: "5000"
            - name: heartbeat-interval
              value: "500"
            - name: listen-metrics-urls
              value: http://0.0.0.0:2381
            - name: quota-backend-bytes
              value: "4294967296"
        scheduler:
          extraArgs:
          - name: bind-address
            value: "0.0.0.0"
      files:
      - contentFrom:
          secret:
            key: admission-configuration.yaml
            name: minimal-admission-configuration
        owner: root:root
        path: /etc/kubernetes/admission/configuration.yaml
        permissions: "0600"
      - content: |
          ---
          apiVersion: kubeproxy.config.k8s.io/v1alpha1
          kind: KubeProxyConfiguration
          metricsBindAddress: 0.0.0.0:10249
        owner: root:root
        path: /run/kubeadm/kube-proxy-configuration.yaml
        permissions: "0644"
      initConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: provider-id
            value: openstack:///{{ instance_id }}
          name: "{{ local_hostname }}"
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: provider-id
            value: openstack:///{{ instance_id }}
          name: "{{ local_hostname }}"
      preKubeadmCommands:
      - |
        mkdir -p /etc/containerd/certs.d /etc/containerd/conf.d
        if grep -Eqs '^version *= *2' /etc/containerd/config.toml &&
          ! grep -Eq '^[[:space:]]*(\[.*\.registry[].]|registry\.)' /etc/containerd/config.toml
        then
          printf '\n%s\n  %s\n' '[plugins."io.containerd.grpc.v1.cri".registry]' \
            'config_path = "/etc/containerd/certs.d"' >>/etc/containerd/config.toml
          systemctl restart containerd
        fi
      - |
        if [ -f /run/kubeadm/kubeadm.yaml ]; then
          cat /run/kubeadm/kube-proxy-configuration.yaml >>/run/kubeadm/kubeadm.yaml
        fi
    machineTemplate:
      metadata:
        labels:
          capi.stackhpc.com/cluster: minimal
          capi.stackhpc.com/component: control-plane
      spec:
        deletion:
          nodeDeletionTimeoutSeconds: 300
          nodeDrainTimeoutSeconds: 300
          nodeVolumeDetachTimeoutSeconds: 300
        infrastructureRef:
          apiGroup: infrastructure.cluster.x-k8s.io
          kind: OpenStackMachineTemplate
          name: minimal-control-plane-a31e1995
    rollout:
      before:
        certificatesExpiryDays: 60
      strategy:
        rollingUpdate:
          maxSurge: 1
        type: RollingUpdate
    version: v1.34.3
- kind: MachineDeployment
  name: minimal-md-0
  spec:
    selector:
      matchLabels:
        capi.stackhpc.com/cluster: minimal
        capi.stackhpc.com/component: worker
        capi.stackhpc.com/node-group: md-0
    template:
      metadata:
        labels:
          capi.stackhpc.com/cluster: minimal
          capi.stackhpc.com/component: worker
          capi.stackhpc.com/node-group: md-0
      spec:
        bootstrap:
          configRef:
            apiGroup: bootstrap.cluster.x-k8s.io
            kind: KubeadmConfigTemplate
            name: minimal-md-0-25372b49
        clusterName: minimal
        deletion:
          nodeDeletionTimeoutSeconds: 300
          nodeDrainTimeoutSeconds: 300
          nodeVolumeDetachTimeoutSeconds: 300
        infrastructureRef:
          apiGroup: infrastructure.cluster.x-k8s.io
          kind: OpenStackMachineTemplate
          name: minimal-md-0-bb3b0f47
        version: v1.34.3
