# Layers of the kubeadm spec that keys of the values turn on, in v1beta1 shape. A change here
# replaces the machines of running clusters. cloud-init runs all commands as one script, so none
# may exit.
admission:
  clusterConfiguration:
    apiServer:
      extraArgs:
        admission-control-config-file: /etc/kubernetes/admission/configuration.yaml
      extraVolumes:
        - name: admission-configuration
          hostPath: /etc/kubernetes/admission
          mountPath: /etc/kubernetes/admission
          pathType: Directory
          readOnly: true

encryption:
  clusterConfiguration:
    apiServer:
      extraArgs:
        encryption-provider-config: /etc/kubernetes/enc/enc.yaml
      extraVolumes:
        - name: encryption
          hostPath: /etc/kubernetes/enc
          mountPath: /etc/kubernetes/enc
          pathType: Directory
          readOnly: true
  preKubeadmCommands:
    # The key comes from a Secret, and passes through a pipe so that no command line shows it.
    - |
      chmod 600 /etc/kubernetes/enc/enc.yaml
      sed 's/.*/s|KEY-FROM-SECRET|&|/' /etc/kubernetes/enc/key |
        sed -i -f - /etc/kubernetes/enc/enc.yaml

# With encryption or a webhook the chart sets this, and users' own patches may count on it.
patches:
  initConfiguration: &patched
    patches: {directory: /etc/kubernetes/patches}
  joinConfiguration: *patched
  preKubeadmCommands:
    - mkdir -p /etc/kubernetes/patches

webhooks:
  clusterConfiguration:
    apiServer:
      extraVolumes:
        - name: webhooks
          hostPath: /etc/kubernetes/webhooks
          mountPath: /etc/kubernetes/webhooks
          pathType: Directory
          readOnly: true

keystone:
  postKubeadmCommands:
    # The webhook is a pod of the cluster, so kubeadm has to finish without it. The kubelet runs
    # any file among the manifests, so the edit is made beside them.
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

# Only the first machine runs `kubeadm init`, which is what reads this.
kubeProxy:
  preKubeadmCommands:
    - |
      if [ -f /run/kubeadm/kubeadm.yaml ]; then
        cat /run/kubeadm/kube-proxy-configuration.yaml >>/run/kubeadm/kubeadm.yaml
      fi
kubeProxyOnFlatcar:
  preKubeadmCommands:
    - |
      if grep -q '^kind: InitConfiguration' /etc/kubeadm.yml; then
        cat /etc/kube-proxy-configuration.yaml >>/etc/kubeadm.yml
      fi

flatcar:
  format: ignition
  initConfiguration: &named
    nodeRegistration:
      name: ${COREOS_OPENSTACK_HOSTNAME}
  joinConfiguration: *named
  preKubeadmCommands:
    # Nova adds a domain to the server's name. Given the names that are set, envsubst leaves any
    # other `$` alone.
    - |
      export COREOS_OPENSTACK_HOSTNAME="${COREOS_OPENSTACK_HOSTNAME%.*}"
      expanded=$(envsubst "$(env | sed 's/=.*//; s/^/$/')" </etc/kubeadm.yml)
      printf '%s\n' "$expanded" >/etc/kubeadm.yml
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

# Not a layer: this goes over the default values, so that the user's own provider-id wins.
flatcarDefaults:
  controlPlane:
    kubeadmConfigSpec:
      initConfiguration: &identified
        nodeRegistration:
          kubeletExtraArgs:
            provider-id: openstack:///${COREOS_OPENSTACK_INSTANCE_UUID}
      joinConfiguration: *identified
  nodeGroupDefaults:
    kubeadmConfigSpec:
      joinConfiguration: *identified
