apiVersion: v1
kind: ConfigMap
metadata:
  name: lab-storage
  namespace: {{ .Release.Namespace }}
data:
  clusterID: {{ required "capo-boot must name the cluster" .Values.clusterID | quote }}
