- kind: OpenStackMachineTemplate
  name: every-key-public-control-plane-61cd2b97
  spec:
    template:
      spec:
        additionalBlockDevices:
        - name: etcd
          sizeGiB: 10
          storage:
            type: Volume
            volume:
              availabilityZone:
                from: Name
                name: rack-1
              type: nvme
        - name: logs
          sizeGiB: 5
          storage:
            type: Volume
            volume:
              availabilityZone:
                from: Name
                name: rack-2
              type: hdd
        - name: swap
          sizeGiB: 2
          storage:
            type: Local
        configDrive: true
        flavor: c2.r4
        identityRef:
          cloudName: openstack
          name: every-key-public-cloud-credentials
        image:
          filter:
            name: control-1.34.3
        rootVolume:
          availabilityZone:
            from: Name
            name: rack-1
          sizeGiB: 40
          type: ssd
        serverGroup:
          id: 44444444-aaaa-4bbb-8ccc-000000000004
        serverMetadata:
        - key: role
          value: control
        - key: team
          value: platform
        sshKeyName: laptop
- kind: KubeadmConfigTemplate
  name: every-key-public-data-492a7a3c
  spec:
    template:
      spec:
        files:
        - content: |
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
          owner: root:root
          path: /usr/local/share/ca-certificates/harbor.crt
          permissions: "0644"
        - content: |
            server = "https://registry-1.docker.io"

            [host."https://harbor.example.org/v2/hub"]
            capabilities = ["pull", "resolve"]
            skip_verify = false
            override_path = true
          owner: root:root
          path: /etc/containerd/certs.d/docker.io/hosts.toml
          permissions: "0644"
        - content: |
            server = "https://ghcr.example.org"

            [host."https://cache.example.org"]
            capabilities = ["pull"]
            skip_verify = true
            override_path = false
          owner: root:root
          path: /etc/containerd/certs.d/ghcr.io/hosts.toml
          permissions: "0644"
        - contentFrom:
            secret:
              key: auth.toml
              name: every-key-public-containerd-auth
          owner: root:root
          path: /etc/containerd/conf.d/auth.toml
          permissions: "0600"
        - content: |
            This is {{ local_hostname }}
          path: /etc/motd
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - name: cloud-provider
              value: external
            - name: node-labels
              value: clusters.example.org/node-group=data,example.org/storage=true,tier=work
            - name: provider-id
              value: openstack:///{{ instance_id }}
            name: "{{ local_hostname }}"
        preKubeadmCommands:
        - update-ca-certificates
        - |
          mkdir -p /etc/containerd/certs.d /etc/containerd/conf.d
          if grep -Eqs '^version *= *2' /etc/containerd/config.toml &&
            ! grep -Eq '^[[:space:]]*(\[.*\.registry[].]|registry\.)' /etc/containerd/config.toml
          then
            printf '\n%s\n  %s\n' '[plugins."io.containerd.grpc.v1.cri".registry]' \
              'config_path = "/etc/containerd/certs.d"' >>/etc/containerd/config.toml
            systemctl restart containerd
          fi
        - apt-get update
        - DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y nfs-common jq
- kind: OpenStackMachineTemplate
  name: every-key-public-data-6d4480a2
  spec:
    template:
      spec:
        additionalBlockDevices:
        - name: scratch
          sizeGiB: 500
          storage:
            type: Volume
            volume:
              availabilityZone:
                from: Name
                name: rack-2
              type: hdd
        configDrive: true
        flavor: c4.r8
        identityRef:
          cloudName: openstack
          name: every-key-public-cloud-credentials
        image:
          filter:
            name: data-node
        rootVolume:
          availabilityZone:
            from: Name
            name: rack-2
          sizeGiB: 100
          type: ssd
        serverGroup:
          id: 55555555-aaaa-4bbb-8ccc-000000000005
        serverMetadata:
        - key: role
          value: work
        - key: team
          value: platform
        sshKeyName: laptop
- kind: KubeadmConfigTemplate
  name: every-key-public-burst-20f94042
  spec:
    template:
      spec:
        files:
        - content: |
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
          owner: root:root
          path: /usr/local/share/ca-certificates/harbor.crt
          permissions: "0644"
        - content: |
            server = "https://registry-1.docker.io"

            [host."https://harbor.example.org/v2/hub"]
            capabilities = ["pull", "resolve"]
            skip_verify = false
            override_path = true
          owner: root:root
          path: /etc/containerd/certs.d/docker.io/hosts.toml
          permissions: "0644"
        - content: |
            server = "https://ghcr.example.org"

            [host."https://cache.example.org"]
            capabilities = ["pull"]
            skip_verify = true
            override_path = false
          owner: root:root
          path: /etc/containerd/certs.d/ghcr.io/hosts.toml
          permissions: "0644"
        - contentFrom:
            secret:
              key: auth.toml
              name: every-key-public-containerd-auth
          owner: root:root
          path: /etc/containerd/conf.d/auth.toml
          permissions: "0600"
        - content: |
            This is {{ local_hostname }}
          path: /etc/motd
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - name: cloud-provider
              value: external
            - name: node-labels
              value: clusters.example.org/node-group=burst,tier=work
            - name: provider-id
              value: openstack:///{{ instance_id }}
            name: "{{ local_hostname }}"
        preKubeadmCommands:
        - update-ca-certificates
        - |
          mkdir -p /etc/containerd/certs.d /etc/containerd/conf.d
          if grep -Eqs '^version *= *2' /etc/containerd/config.toml &&
            ! grep -Eq '^[[:space:]]*(\[.*\.registry[].]|registry\.)' /etc/containerd/config.toml
          then
            printf '\n%s\n  %s\n' '[plugins."io.containerd.grpc.v1.cri".registry]' \
              'config_path = "/etc/containerd/certs.d"' >>/etc/containerd/config.toml
            systemctl restart containerd
          fi
        - apt-get update
        - DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y nfs-common jq
- kind: OpenStackMachineTemplate
  name: every-key-public-burst-501c5e2e
  spec:
    template:
      spec:
        flavor: c4.r8
        identityRef:
          cloudName: openstack
          name: every-key-public-cloud-credentials
        image:
          filter:
            name: node-1.34.3
        serverMetadata:
        - key: role
          value: work
        - key: team
          value: platform
        sshKeyName: laptop
- kind: KubeadmControlPlane
  name: every-key-public-control-plane
  spec:
    kubeadmConfigSpec:
      clusterConfiguration:
        apiServer:
          certSANs:
          - api.example.org
          extraArgs:
          - name: admission-control-config-file
            value: /etc/kubernetes/admission/configuration.yaml
          - name: authorization-config
            value: /etc/kubernetes/webhooks/authorization_config.yaml
          - name: encryption-provider-config
            value: /etc/kubernetes/enc/enc.yaml
          - name: oidc-client-id
            value: kubernetes
          - name: oidc-groups-claim
            value: teams
          - name: oidc-groups-prefix
            value: "team:"
          - name: oidc-issuer-url
            value: https://sso.example.org/realms/staff
          - name: oidc-signing-algs
            value: ES256
          - name: oidc-username-claim
            value: email
          - name: oidc-username-prefix
            value: "sso:"
          - name: v
            value: "3"
          extraVolumes:
          - hostPath: /etc/kubernetes/enc
            mountPath: /etc/kubernetes/enc
            name: encryption
            pathType: Directory
            readOnly: true
          - hostPath: /etc/kubernetes/admission
            mountPath: /etc/kubernetes/admission
            name: admission-configuration
            pathType: Directory
            readOnly: true
          - hostPath: /etc/kubernetes/webhooks
            mountPath: /etc/kubernetes/webhooks
            name: webhooks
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
            dataDir: /var/lib/etcd-data
            extraArgs:
            - name: election-timeout
              value: "2500"
            - name: heartbeat-interval
              value: "500"
            - name: listen-metrics-urls
              value: http://0.0.0.0:2381
            - name: quota-backend-bytes
              value: "4294967296"
            - name: snapshot-count
              value: "5000"
        scheduler:
          extraArgs:
          - name: bind-address
            value: "0.0.0.0"
      diskSetup:
        filesystems:
        - device: /dev/disk/openstack/by-tag/etcd
          filesystem: ext4
          label: etcd_disk
      files:
      - content: |
          apiVersion: apiserver.config.k8s.io/v1
          kind: EncryptionConfiguration
          resources:
          - providers:
            - aescbc:
                keys:
                - name: key1
                  secret: KEY-FROM-SECRET
            - identity: {}
            resources:
            - secrets
            - configmaps
        owner: root:root
        path: /etc/kubernetes/enc/enc.yaml
        permissions: "0644"
      - contentFrom:
          secret:
            key: key.base64
            name: every-key-public-etcd-key
        owner: root:root
        path: /etc/kubernetes/enc/key
        permissions: "0600"
      - contentFrom:
          secret:
            key: admission-configuration.yaml
            name: every-key-public-admission-configuration
        owner: root:root
        path: /etc/kubernetes/admission/configuration.yaml
        permissions: "0600"
      - content: |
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
        owner: root:root
        path: /usr/local/share/ca-certificates/harbor.crt
        permissions: "0644"
      - content: |
          server = "https://registry-1.docker.io"

          [host."https://harbor.example.org/v2/hub"]
          capabilities = ["pull", "resolve"]
          skip_verify = false
          override_path = true
        owner: root:root
        path: /etc/containerd/certs.d/docker.io/hosts.toml
        permissions: "0644"
      - content: |
          server = "https://ghcr.example.org"

          [host."https://cache.example.org"]
          capabilities = ["pull"]
          skip_verify = true
          override_path = false
        owner: root:root
        path: /etc/containerd/certs.d/ghcr.io/hosts.toml
        permissions: "0644"
      - contentFrom:
          secret:
            key: auth.toml
            name: every-key-public-containerd-auth
        owner: root:root
        path: /etc/containerd/conf.d/auth.toml
        permissions: "0600"
      - content: |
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
        owner: root:root
        path: /etc/kubernetes/webhooks/ca.pem
        permissions: "0644"
      - content: |
          apiVersion: v1
          clusters:
          - cluster:
              certificate-authority: /etc/kubernetes/webhooks/ca.pem
              server: https://portal.example.org/authorize
            name: webhook
          contexts:
          - context:
              cluster: webhook
              user: webhook
            name: webhook
          current-context: webhook
          kind: Config
          users:
          - name: webhook
        owner: root:root
        path: /etc/kubernetes/webhooks/azimuth_authorization_webhook_config.yaml
        permissions: "0644"
      - content: |
          apiVersion: apiserver.config.k8s.io/v1
          authorizers:
          - name: webhook
            type: Webhook
            webhook:
              connectionInfo:
                kubeConfigFile: /etc/kubernetes/webhooks/azimuth_authorization_webhook_config.yaml
                type: KubeConfigFile
              failurePolicy: NoOpinion
              matchConditionSubjectAccessReviewVersion: v1
              matchConditions:
              - expression: has(request.resourceAttributes) && (!has(request.resourceAttributes.namespace) || request.resourceAttributes.namespace == "" || request.resourceAttributes.namespace in ["kube-system","monitoring"])
              - expression: request.user != "admin"
              subjectAccessReviewVersion: v1beta1
              timeout: 5s
          - name: nodes
            type: Node
          - name: roles
            type: RBAC
          kind: AuthorizationConfiguration
        owner: root:root
        path: /etc/kubernetes/webhooks/authorization_config.yaml
        permissions: "0644"
      - content: |
          ---
          apiVersion: kubeproxy.config.k8s.io/v1alpha1
          kind: KubeProxyConfiguration
          metricsBindAddress: 0.0.0.0:10249
          mode: ipvs
        owner: root:root
        path: /run/kubeadm/kube-proxy-configuration.yaml
        permissions: "0644"
      initConfiguration:
        localAPIEndpoint:
          bindPort: 7443
        nodeRegistration:
          ignorePreflightErrors:
          - diravailable--var-lib-etcd-data
          kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: node-labels
            value: tier=control
          - name: provider-id
            value: openstack:///{{ instance_id }}
          name: "{{ local_hostname }}"
        patches:
          directory: /etc/kubernetes/patches
        timeouts:
          controlPlaneComponentHealthCheckSeconds: 480
      joinConfiguration:
        controlPlane:
          localAPIEndpoint:
            bindPort: 7443
        nodeRegistration:
          ignorePreflightErrors:
          - diravailable--var-lib-etcd-data
          kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: node-labels
            value: tier=control
          - name: provider-id
            value: openstack:///{{ instance_id }}
          name: "{{ local_hostname }}"
        patches:
          directory: /etc/kubernetes/patches
        timeouts:
          controlPlaneComponentHealthCheckSeconds: 480
          tlsBootstrapSeconds: 90
      mounts:
      - - LABEL=etcd_disk
        - /var/lib/etcd-data
      postKubeadmCommands:
      - echo after
      preKubeadmCommands:
      - |
        chmod 600 /etc/kubernetes/enc/enc.yaml
        sed 's/.*/s|KEY-FROM-SECRET|&|/' /etc/kubernetes/enc/key |
          sed -i -f - /etc/kubernetes/enc/enc.yaml
      - mkdir -p /etc/kubernetes/patches
      - update-ca-certificates
      - |
        mkdir -p /etc/containerd/certs.d /etc/containerd/conf.d
        if grep -Eqs '^version *= *2' /etc/containerd/config.toml &&
          ! grep -Eq '^[[:space:]]*(\[.*\.registry[].]|registry\.)' /etc/containerd/config.toml
        then
          printf '\n%s\n  %s\n' '[plugins."io.containerd.grpc.v1.cri".registry]' \
            'config_path = "/etc/containerd/certs.d"' >>/etc/containerd/config.toml
          systemctl restart containerd
        fi
      - apt-get update
      - DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y nfs-common jq
      - echo before
      - |
        if [ -f /run/kubeadm/kubeadm.yaml ]; then
          cat /run/kubeadm/kube-proxy-configuration.yaml >>/run/kubeadm/kubeadm.yaml
        fi
    machineTemplate:
      metadata:
        labels:
          clusters.example.org/cluster: every-key-public
          clusters.example.org/component: control-plane
      spec:
        deletion:
          nodeDeletionTimeoutSeconds: 180
          nodeDrainTimeoutSeconds: 60
          nodeVolumeDetachTimeoutSeconds: 120
        infrastructureRef:
          apiGroup: infrastructure.cluster.x-k8s.io
          kind: OpenStackMachineTemplate
          name: every-key-public-control-plane-61cd2b97
    rollout:
      before:
        certificatesExpiryDays: 30
      strategy:
        rollingUpdate:
          maxSurge: 1
        type: RollingUpdate
    version: v1.34.4
- kind: MachineDeployment
  name: every-key-public-data
  spec:
    selector:
      matchLabels:
        clusters.example.org/cluster: every-key-public
        clusters.example.org/component: worker
        clusters.example.org/node-group: data
    template:
      metadata:
        labels:
          clusters.example.org/cluster: every-key-public
          clusters.example.org/component: worker
          clusters.example.org/node-group: data
      spec:
        bootstrap:
          configRef:
            apiGroup: bootstrap.cluster.x-k8s.io
            kind: KubeadmConfigTemplate
            name: every-key-public-data-492a7a3c
        clusterName: every-key-public
        deletion:
          nodeDeletionTimeoutSeconds: 420
          nodeDrainTimeoutSeconds: 240
          nodeVolumeDetachTimeoutSeconds: 360
        failureDomain: hall-b
        infrastructureRef:
          apiGroup: infrastructure.cluster.x-k8s.io
          kind: OpenStackMachineTemplate
          name: every-key-public-data-6d4480a2
        version: v1.34.2
- kind: MachineDeployment
  name: every-key-public-burst
  spec:
    selector:
      matchLabels:
        clusters.example.org/cluster: every-key-public
        clusters.example.org/component: worker
        clusters.example.org/node-group: burst
    template:
      metadata:
        labels:
          clusters.example.org/cluster: every-key-public
          clusters.example.org/component: worker
          clusters.example.org/node-group: burst
      spec:
        bootstrap:
          configRef:
            apiGroup: bootstrap.cluster.x-k8s.io
            kind: KubeadmConfigTemplate
            name: every-key-public-burst-20f94042
        clusterName: every-key-public
        deletion:
          nodeDeletionTimeoutSeconds: 420
          nodeDrainTimeoutSeconds: 240
          nodeVolumeDetachTimeoutSeconds: 360
        infrastructureRef:
          apiGroup: infrastructure.cluster.x-k8s.io
          kind: OpenStackMachineTemplate
          name: every-key-public-burst-501c5e2e
        version: v1.34.3
