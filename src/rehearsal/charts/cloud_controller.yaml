# It is placed by the same values as the real chart, so wrong ones show in a rehearsal.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cloud-controller-manager-stand-in
spec:
  selector:
    matchLabels: {app: cloud-controller-stand-in}
  template:
    metadata:
      labels: {app: cloud-controller-stand-in}
      annotations: {{ .Values.podAnnotations | default dict | toJson }}
    spec:
      hostNetwork: true
      nodeSelector: {{ .Values.nodeSelector | default dict | toJson }}
      tolerations: {{ .Values.tolerations | default list | toJson }}
      containers:
        - {name: cloud-controller, image: stand-in.invalid/cloud-controller}
      {{- $secret := .Values.secret | default dict }}
      {{- if and $secret.name (not $secret.create) }}
      volumes:
        - name: cloud-config
          secret: {secretName: {{ $secret.name | toJson }}}
      {{- end }}
