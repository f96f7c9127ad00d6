apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: lab-cni
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    matchLabels:
      app: lab-cni
  template:
    metadata:
      labels:
        app: lab-cni
    spec:
      hostNetwork: true
      tolerations:
        - operator: Exists
      terminationGracePeriodSeconds: 0
      containers:
        - name: idle
          image: lab.test/library/busybox:lab
          command: [sleep, infinity]
      volumes:
        - name: configuration
          hostPath:
            path: /etc/cni/net.d
            type: DirectoryOrCreate
