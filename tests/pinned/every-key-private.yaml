- kind: OpenStackMachineTemplate
  name: every-key-private-control-plane-e609fa05
  spec:
    template:
      spec:
        configDrive: true
        flavor: c2.r4
        identityRef:
          cloudName: openstack
          name: project-login
        image:
          id: 11111111-aaaa-4bbb-8ccc-000000000002
        ports:
        - {}
        - network:
            filter:
              name: storage
          vnicType: direct
- kind: KubeadmConfigTemplate
  name: every-key-private-edge-a7b6fe8d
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
          path: /etc/ssl/certs/harbor.pem
          permissions: "0644"
        - content: |
            server = "https://registry-1.docker.io"

            [host."https://cache.example.org"]
            capabilities = ["pull"]
            skip_verify = true
            override_path = false
          owner: root:root
          path: /etc/containerd/certs.d/docker.io/hosts.toml
          permissions: "0644"
        format: ignition
        ignition:
          containerLinuxConfig:
            additionalConfig: |
              systemd:
                units:
                  - name: kubeadm.service
                    enabled: true
                    dropins:
                      - name: 10-metadata.conf
                        contents: |
                          [Unit]
                          After=coreos-metadata.service containerd.service
                          Requires=coreos-metadata.service containerd.service

                          [Service]
                          EnvironmentFile=/run/metadata/flatcar
                  - name: coreos-metadata-sshkeys@.service
                    enabled: true
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - name: cloud-provider
              value: external
            - name: node-labels
              value: capi.stackhpc.com/node-group=edge
            - name: provider-id
              value: openstack:///${COREOS_OPENSTACK_INSTANCE_UUID}
            name: ${COREOS_OPENSTACK_HOSTNAME}
        preKubeadmCommands:
        - update-ca-certificates
        - |
          export COREOS_OPENSTACK_HOSTNAME="${COREOS_OPENSTACK_HOSTNAME%.*}"
          expanded=$(envsubst "$(env | sed 's/=.*//; s/^/$/')" </etc/kubeadm.yml)
          printf '%s\n' "$expanded" >/etc/kubeadm.yml
- kind: OpenStackMachineTemplate
  name: every-key-private-edge-1c3cef10
  spec:
    template:
      spec:
        configDrive: true
        flavor: c4.r8
        identityRef:
          cloudName: openstack
          name: project-login
        image:
          id: 11111111-aaaa-4bbb-8ccc-000000000001
        ports:
        - {}
        - network:
            filter:
              name: storage
          vnicType: direct
- kind: KubeadmConfigTemplate
  name: every-key-private-spare-6b6fb0b7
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
          path: /etc/ssl/certs/harbor.pem
          permissions: "0644"
        - content: |
            server = "https://registry-1.docker.io"

            [host."https://cache.example.org"]
            capabilities = ["pull"]
            skip_verify = true
            override_path = false
          owner: root:root
          path: /etc/containerd/certs.d/docker.io/hosts.toml
          permissions: "0644"
        format: ignition
        ignition:
          containerLinuxConfig:
            additionalConfig: |
              systemd:
                units:
                  - name: kubeadm.service
                    enabled: true
                    dropins:
                      - name: 10-metadata.conf
                        contents: |
                          [Unit]
                          After=coreos-metadata.service containerd.service
                          Requires=coreos-metadata.service containerd.service

                          [Service]
                          EnvironmentFile=/run/metadata/flatcar
                  - name: coreos-metadata-sshkeys@.service
                    enabled: true
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - name: cloud-provider
              value: external
            - name: node-labels
              value: capi.stackhpc.com/node-group=spare
            - name: provider-id
              value: openstack:///${COREOS_OPENSTACK_INSTANCE_UUID}
            name: ${COREOS_OPENSTACK_HOSTNAME}
        preKubeadmCommands:
        - update-ca-certificates
        - |
          export COREOS_OPENSTACK_HOSTNAME="${COREOS_OPENSTACK_HOSTNAME%.*}"
          expanded=$(envsubst "$(env | sed 's/=.*//; s/^/$/')" </etc/kubeadm.yml)
          printf '%s\n' "$expanded" >/etc/kubeadm.yml
- kind: OpenStackMachineTemplate
  name: every-key-private-spare-797f0e92
  spec:
    template:
      spec:
        additionalBlockDevices:
        - name: scratch
          sizeGiB: 20
          storage:
            type: Local
        configDrive: true
        flavor: c4.r8
        identityRef:
          cloudName: openstack
          name: project-login
        image:
          id: 11111111-aaaa-4bbb-8ccc-000000000003
- kind: KubeadmControlPlane
  name: every-key-private-control-plane
  spec:
    kubeadmConfigSpec:
      clusterConfiguration:
        apiServer:
          extraArgs:
          - name: admission-control-config-file
            value: /etc/kubernetes/admission/configuration.yaml
          - name: encryption-provider-config
            value: /etc/kubernetes/enc/enc.yaml
          - name: v
            value: "2"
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
      - content: |
          apiVersion: apiserver.config.k8s.io/v1
          kind: EncryptionConfiguration
          resources:
          - providers:
            - secretbox:
                keys:
                - name: key1
                  secret: KEY-FROM-SECRET
            - identity: {}
            resources:
            - secrets
        owner: root:root
        path: /etc/kubernetes/enc/enc.yaml
        permissions: "0644"
      - contentFrom:
          secret:
            key: key.base64
            name: every-key-private-etcd-key
        owner: root:root
        path: /etc/kubernetes/enc/key
        permissions: "0600"
      - contentFrom:
          secret:
            key: admission-configuration.yaml
            name: every-key-private-admission-configuration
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
        path: /etc/ssl/certs/harbor.pem
        permissions: "0644"
      - content: |
          server = "https://registry-1.docker.io"

          [host."https://cache.example.org"]
          capabilities = ["pull"]
          skip_verify = true
          override_path = false
        owner: root:root
        path: /etc/containerd/certs.d/docker.io/hosts.toml
        permissions: "0644"
      - content: |
          apiVersion: v1
          clusters:
          - cluster:
              insecure-skip-tls-verify: true
              server: https://127.0.0.1:8443/webhook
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
        path: /etc/kubernetes/webhooks/keystone_webhook_config.yaml
        permissions: "0644"
      - content: |
          ---
          apiVersion: kubeproxy.config.k8s.io/v1alpha1
          kind: KubeProxyConfiguration
          metricsBindAddress: 0.0.0.0:10249
        owner: root:root
        path: /etc/kube-proxy-configuration.yaml
        permissions: "0644"
      format: ignition
      ignition:
        containerLinuxConfig:
          additionalConfig: |
            systemd:
              units:
                - name: kubeadm.service
                  enabled: true
                  dropins:
                    - name: 10-metadata.conf
                      contents: |
                        [Unit]
                        After=coreos-metadata.service containerd.service
                        Requires=coreos-metadata.service containerd.service

                        [Service]
                        EnvironmentFile=/run/metadata/flatcar
                - name: coreos-metadata-sshkeys@.service
                  enabled: true
      initConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: provider-id
            value: openstack:///${COREOS_OPENSTACK_INSTANCE_UUID}
          name: ${COREOS_OPENSTACK_HOSTNAME}
        patches:
          directory: /etc/kubernetes/patches
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: provider-id
            value: openstack:///${COREOS_OPENSTACK_INSTANCE_UUID}
          name: ${COREOS_OPENSTACK_HOSTNAME}
        patches:
          directory: /etc/kubernetes/patches
      postKubeadmCommands:
      - |
        cp -p /etc/kubernetes/manifests/kube-apiserver.yaml /etc/kubernetes/kube-apiserver.new &&
          sed -Ei '/^ *- --authorization-mode=/ {
            /Webhook/! s/$/,Webhook/
            p
            s|--.*|--authentication-token-webhook-config-file=/etc/kubernetes/webhooks/keystone_webhook_config.yaml|
            p
            s|authentication-token|authorization|
          }' /etc/kubernetes/kube-apiserver.new &&
          mv /etc/kubernetes/kube-apiserver.new /etc/kubernetes/manifests/kube-apiserver.yaml
      preKubeadmCommands:
      - |
        chmod 600 /etc/kubernetes/enc/enc.yaml
        sed 's/.*/s|KEY-FROM-SECRET|&|/' /etc/kubernetes/enc/key |
          sed -i -f - /etc/kubernetes/enc/enc.yaml
      - mkdir -p /etc/kubernetes/patches
      - update-ca-certificates
      - |
        export COREOS_OPENSTACK_HOSTNAME="${COREOS_OPENSTACK_HOSTNAME%.*}"
        expanded=$(envsubst "$(env | sed 's/=.*//; s/^/$/')" </etc/kubeadm.yml)
        printf '%s\n' "$expanded" >/etc/kubeadm.yml
      - |
        if grep -q '^kind: InitConfiguration' /etc/kubeadm.yml; then
          cat /etc/kube-proxy-configuration.yaml >>/etc/kubeadm.yml
        fi
    machineTemplate:
      metadata:
        labels:
          capi.stackhpc.com/cluster: every-key-private
          capi.stackhpc.com/component: control-plane
      spec:
        deletion:
          nodeDeletionTimeoutSeconds: 300
          nodeDrainTimeoutSeconds: 300
          nodeVolumeDetachTimeoutSeconds: 300
        infrastructureRef:
          apiGroup: infrastructure.cluster.x-k8s.io
          kind: OpenStackMachineTemplate
          name: every-key-private-control-plane-e609fa05
    rollout:
      before:
        certificatesExpiryDays: 60
      strategy:
        rollingUpdate:
          maxSurge: 1
        type: RollingUpdate
    version: v1.34.3
- kind: MachineDeployment
  name: every-key-private-edge
  spec:
    selector:
      matchLabels:
        capi.stackhpc.com/cluster: every-key-private
        capi.stackhpc.com/component: worker
        capi.stackhpc.com/node-group: edge
    template:
      metadata:
        labels:
          capi.stackhpc.com/cluster: every-key-private
          capi.stackhpc.com/component: worker
          capi.stackhpc.com/node-group: edge
      spec:
        bootstrap:
          configRef:
            apiGroup: bootstrap.cluster.x-k8s.io
            kind: KubeadmConfigTemplate
            name: every-key-private-edge-a7b6fe8d
        clusterName: every-key-private
        deletion:
          nodeDeletionTimeoutSeconds: 300
          nodeDrainTimeoutSeconds: 300
          nodeVolumeDetachTimeoutSeconds: 300
        infrastructureRef:
          apiGroup: infrastructure.cluster.x-k8s.io
          kind: OpenStackMachineTemplate
          name: every-key-private-edge-1c3cef10
        version: v1.34.3
- kind: MachineDeployment
  name: every-key-private-spare
  spec:
    selector:
      matchLabels:
        capi.stackhpc.com/cluster: every-key-private
        capi.stackhpc.com/component: worker
        capi.stackhpc.com/node-group: spare
    template:
      metadata:
        labels:
          capi.stackhpc.com/cluster: every-key-private
          capi.stackhpc.com/component: worker
          capi.stackhpc.com/node-group: spare
      spec:
        bootstrap:
          configRef:
            apiGroup: bootstrap.cluster.x-k8s.io
            kind: KubeadmConfigTemplate
            name: every-key-private-spare-6b6fb0b7
        clusterName: every-key-private
        deletion:
          nodeDeletionTimeoutSeconds: 300
          nodeDrainTimeoutSeconds: 300
          nodeVolumeDetachTimeoutSeconds: 300
        infrastructureRef:
          apiGroup: infrastructure.cluster.x-k8s.io
          kind: OpenStackMachineTemplate
          name: every-key-private-spare-797f0e92
        version: v1.34.3
