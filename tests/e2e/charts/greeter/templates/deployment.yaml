apiVersion: apps/v1
kind: Deployment
metadata:
  name: greeter
  namespace: {{ .Release.Namespace }}
spec:
  # With one pod at a time, `kubectl exec` cannot pick the previous version's.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: greeter
  template:
    metadata:
      labels:
        app: greeter
    spec:
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          operator: Exists
      terminationGracePeriodSeconds: 0
      containers:
        - name: greeter
          image: apps.test/demo/greeter:{{ .Chart.Version }}
