apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: lab-cloud-controller-manager
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    matchLabels:
      app: lab-cloud-controller-manager
  template:
    metadata:
      labels:
        app: lab-cloud-controller-manager
    spec:
      hostNetwork: true
      tolerations:
        - operator: Exists
      terminationGracePeriodSeconds: 0
      containers:
        - name: idle
          image: lab.test/library/busybox:lab
          command: [sleep, infinity]
      {{- if .Values.mountCloudConfig }}
          volumeMounts:
            - name: cloud-config
              mountPath: /etc/config
      volumes:
        - name: cloud-config
          secret:
            secretName: cloud-config
      {{- end }}
