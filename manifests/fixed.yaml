# What every cluster made from values has, and no key changes.
openStackCluster:
  apiServerLoadBalancer: {enabled: true}
  apiServerPort: 6443
  disableAPIServerFloatingIP: false
  controlPlaneOmitAvailabilityZone: true
  managedSecurityGroups: {allowAllInClusterTraffic: true}

admissionConfiguration:
  apiVersion: apiserver.config.k8s.io/v1
  kind: AdmissionConfiguration
  plugins: []

# Layers of the kubeadm spec, in v1beta1 shape. cloud-init runs all commands as one script, so
# none may exit.
kubeadm:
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
  containerd:
    preKubeadmCommands:
      # Version 3 of containerd's file reads certs.d by itself, and a second registry table
      # would stop containerd from starting.
      - |
        mkdir -p /etc/containerd/certs.d /etc/containerd/conf.d
        if grep -Eqs '^version *= *2' /etc/containerd/config.toml &&
          ! grep -Eq '^[[:space:]]*(\[.*\.registry[].]|registry\.)' /etc/containerd/config.toml
        then
          printf '\n%s\n  %s\n' '[plugins."io.containerd.grpc.v1.cri".registry]' \
            'config_path = "/etc/containerd/certs.d"' >>/etc/containerd/config.toml
          systemctl restart containerd
        fi
  kubeProxy:
    preKubeadmCommands:
      # Only the first machine has kubeadm.yaml.
      - |
        if [ -f /run/kubeadm/kubeadm.yaml ]; then
          cat /run/kubeadm/kube-proxy-configuration.yaml >>/run/kubeadm/kubeadm.yaml
        fi
