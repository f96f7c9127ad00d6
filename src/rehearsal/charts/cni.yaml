apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-stand-in
spec:
  selector:
    matchLabels: {app: cni-stand-in}
  template:
    metadata:
      labels: {app: cni-stand-in}
    spec:
      hostNetwork: true
      tolerations:
        - operator: Exists
      containers:
        - {name: cni, image: stand-in.invalid/cni}
      volumes:
        - name: configuration
          hostPath: {path: /etc/cni/net.d}
