# Brings a bundle's images to the nodes of a cluster with no registry. The pods run the node's own
# programs, since no image could be had yet. Only control planes hold a token, so a worker that is
# broken into gains no way into another node.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: &namespace capo-boot-system
      labels: {pod-security.kubernetes.io/enforce: privileged}
  - apiVersion: v1
    kind: ServiceAccount
    metadata: &sender {name: image-sender, namespace: *namespace}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: *sender
    rules:
      - {apiGroups: [""], resources: [pods], verbs: [get, list, patch]}
      - {apiGroups: [""], resources: [pods/exec], verbs: [create, get]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: *sender
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: image-sender}
    subjects: [{kind: ServiceAccount, name: image-sender, namespace: *namespace}]
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: image-scripts, namespace: *namespace}
    data: {receive.sh: $receive, send.sh: $send}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: image-receiver, namespace: *namespace}
    spec:
      selector: {matchLabels: {app: image-receiver}}
      template:
        metadata: {labels: {app: image-receiver}}
        spec:
          <<: &pod
            hostNetwork: true
            priorityClassName: system-node-critical
            terminationGracePeriodSeconds: 1
            tolerations: [{operator: Exists}]
            volumes:
              - {name: scripts, configMap: {name: image-scripts}}
              - {name: archives, hostPath: {path: /var/lib/capo-boot, type: DirectoryOrCreate}}
              - {name: containerd, hostPath: {path: /run/containerd}}
              - {name: static-pods, hostPath: {path: /etc/kubernetes/manifests}}
              - {name: bin, hostPath: {path: /bin}}
              - {name: lib, hostPath: {path: /lib}}
              - {name: lib64, hostPath: {path: /lib64}}
              - {name: opt, hostPath: {path: /opt}}
              - {name: usr, hostPath: {path: /usr}}
          automountServiceAccountToken: false
          containers:
            - <<: &container
                image: capo-boot.invalid/pause:local
                imagePullPolicy: Never
                securityContext: {runAsUser: 0}
              name: receiver
              command: [/bin/sleep, infinity]
              env:
                - &path {name: PATH, value: "/usr/local/bin:/usr/bin:/bin:/opt/bin"}
              volumeMounts:
                - &scripts {name: scripts, mountPath: /scripts}
                - &archives {name: archives, mountPath: /archives}
                - &bin {name: bin, mountPath: /bin, readOnly: true}
                - &lib {name: lib, mountPath: /lib, readOnly: true}
                - &lib64 {name: lib64, mountPath: /lib64, readOnly: true}
                - &opt {name: opt, mountPath: /opt, readOnly: true}
                - &usr {name: usr, mountPath: /usr, readOnly: true}
                - {name: containerd, mountPath: /run/containerd}
                - {name: static-pods, mountPath: /static-pods, readOnly: true}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: *sender
    spec:
      selector: {matchLabels: {app: image-sender}}
      updateStrategy: {rollingUpdate: {maxUnavailable: 100%}}
      template:
        metadata: {labels: {app: image-sender}}
        spec:
          <<: *pod
          serviceAccountName: image-sender
          nodeSelector: {node-role.kubernetes.io/control-plane: ""}
          containers:
            - <<: *container
              name: sender
              command: [/bin/sh, /scripts/send.sh]
              args: $archives
              env:
                - *path
                # No Service works before the CNI does, if that replaces kube-proxy.
                - {name: KUBERNETES_SERVICE_HOST, value: $apiHost}
                - {name: KUBERNETES_SERVICE_PORT, value: $apiPort}
              volumeMounts: [*scripts, *archives, *bin, *lib, *lib64, *opt, *usr]
