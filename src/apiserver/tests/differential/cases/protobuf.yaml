# Bodies are messages by field number. Like Go's, they carry empty strings and zeros.
.metadata: &metadata {"1": a, "2": "", "3": "", "7": 0, "8": {}, "11": [{"1": k, "2": v}]}
.time: &time {"1": 978307200, "2": 1000}

Secrets and ConfigMaps:
- post: $core/secrets
  type: protobuf
  body: {apiVersion: v1, kind: Secret, "1": *metadata, "2": [{"1": k, "2": "base64:/wA="}], "3": "", "4": [{"1": l, "2": v}]}
- put: $core/secrets/a
  type: protobuf
  body: {apiVersion: v1, kind: Secret, "1": *metadata, "2": [{"1": k, "2": ""}], "5": false}
- post: $core/configmaps
  type: protobuf
  body: {apiVersion: v1, kind: ConfigMap, "1": *metadata, "2": [{"1": k, "2": v}], "3": [{"1": l, "2": "base64:/wA="}]}
- {post: $core/configmaps, type: protobuf, body: {apiVersion: v1, kind: Secret, "1": {"1": b}}}
- {post: $core/configmaps, type: application/vnd.kubernetes.protobuf, text: "{}"}
- {delete: $core/secrets/a, type: protobuf, body: {apiVersion: v1, kind: DeleteOptions, "2": {"1": other}}}
- {delete: $core/secrets/a, type: protobuf, body: {apiVersion: v1, kind: DeleteOptions, "4": Background, "5": [All]}}
- {get: $core/secrets/a, only: [/code]}

Namespaces, Leases and Events:
- post: /api/v1/namespaces
  type: protobuf
  body: {apiVersion: v1, kind: Namespace, "1": {"1": $ns-b}, "2": {}, "3": {"1": ""}}
- post: /apis/coordination.k8s.io/v1/namespaces/$ns/leases
  type: protobuf
  body: {apiVersion: coordination.k8s.io/v1, kind: Lease, "1": *metadata, "2": {"1": "", "2": 15, "4": *time, "5": 0}}
- post: $core/events
  type: protobuf
  body: {apiVersion: v1, kind: Event, "1": *metadata, "2": {"2": $ns, "3": ""}, "4": It happened., "5": {"1": ""}, "6": *time, "7": {}, "8": 0, "10": {}, "14": ""}
- post: /apis/events.k8s.io/v1/namespaces/$ns/events
  type: protobuf
  body: {apiVersion: events.k8s.io/v1, kind: Event, "1": {"1": b}, "2": *time, "4": tester, "5": first, "6": Look, "7": Seen, "8": {"2": $ns}, "11": Normal, "12": {}, "13": {}, "15": 0}

the kinds that configure the server:
- post: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations?dryRun=All
  type: protobuf
  only: [/code]
  body: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, "1": {"1": $ns}}
  differs: {name: protobuf-definitions, at: [/code]}
- post: $crds?dryRun=All
  type: protobuf
  only: [/code]
  body: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "1": {"1": a}}
  differs: {name: protobuf-definitions, at: [/code]}
