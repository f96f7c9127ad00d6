.brief: &brief
- /body/*/type
- /body/*/object/kind
- /body/*/object/metadata/name
- /body/*/object/metadata/labels
- /body/*/object/metadata/annotations
- /body/*/object/metadata/resourceVersion
.a: &a {post: $core/configmaps, body: {metadata: {name: a, labels: {tier: web}}}, save: a, only: [/code]}
.b: &b {post: $core/configmaps, body: {metadata: {name: b}}, only: [/code]}

from the present, and from a revision:
- *a
- {merge: $core/configmaps/a, body: {data: {k: v}}, only: [/code]}
- {watch: $core/configmaps, save: present}
- {watch: "$core/configmaps?resourceVersion=${a/metadata/resourceVersion}", save: past}
- {events: present, count: 1}
- {merge: $core/configmaps/a, body: {data: {k: v}}, only: [/code]}
- {merge: "$core/configmaps/a?dryRun=All", body: {data: {k: w}}, only: [/code]}
- {delete: $core/configmaps/a, only: [/code]}
- *b
- {events: present, count: 2}
- {events: past, count: 3, only: *brief}

objects enter and leave a selector:
- *a
- {watch: "$core/configmaps?labelSelector=tier=web", save: labels}
- {watch: "$core/configmaps?fieldSelector=metadata.name=b", save: fields}
- {events: labels, count: 1, only: *brief}
- *b
- {merge: $core/configmaps/b, body: {metadata: {labels: {tier: web}}}, only: [/code]}
- {merge: $core/configmaps/a, body: {metadata: {labels: {tier: db}}}, only: [/code]}
- {delete: $core/configmaps/a, only: [/code]}
- {delete: $core/configmaps/b, only: [/code]}
- {events: labels, count: 3, only: *brief}
- {events: fields, count: 3, only: *brief}

initial events end with a bookmark:
- {post: /apis/coordination.k8s.io/v1/namespaces/$ns/leases, body: {metadata: {name: a, labels: {tier: web}}}, save: a, only: [/code]}
- watch: /apis/coordination.k8s.io/v1/namespaces/$ns/leases?sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true
  save: with
- {events: with, count: 2, only: *brief}
- watch: /apis/coordination.k8s.io/v1/namespaces/$ns/leases?sendInitialEvents=false&resourceVersionMatch=NotOlderThan&resourceVersion=${a/metadata/resourceVersion}
  save: without
- {post: /apis/coordination.k8s.io/v1/namespaces/$ns/leases, body: {metadata: {name: b}}, only: [/code]}
- {events: without, count: 1, only: *brief}
- watch: /apis/coordination.k8s.io/v1/namespaces/$ns/leases?sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true&labelSelector=tier
  accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1
  save: metadata
- {events: metadata, count: 2, only: *brief}

a bookmark comes before the time limit:
- *a
- {watch: "$core/configmaps?allowWatchBookmarks=true&timeoutSeconds=5&resourceVersion=${a/metadata/resourceVersion}", save: w}
- {events: w, count: 1}

options that are not valid:
- {watch: "$core/configmaps?sendInitialEvents=true"}
- {watch: "$core/configmaps?resourceVersionMatch=NotOlderThan&resourceVersion=0"}
- {watch: "$core/configmaps?sendInitialEvents=true&resourceVersionMatch=Exact&resourceVersion=1"}
- {watch: "$core/configmaps?labelSelector=("}
- {watch: "$core/configmaps?timeoutSeconds=soon"}

a time limit ends the stream:
- *a
- {watch: "$core/configmaps?timeoutSeconds=1", save: w}
- {events: w, only: [/body/*/type]}

the older paths:
- *a
- *b
- {watch: /api/v1/watch/namespaces/$ns/configmaps/b, save: one}
- {events: one, count: 1, only: *brief}
- {get: "$core/configmaps/a?watch=true", only: [/code, /body/kind]}

a revision that has not been reached:
- watch: $core/configmaps?resourceVersion=999999999&timeoutSeconds=1
  only: [/code]
  differs: {name: future-watch, at: [/code]}

a revision that has left the history:
- define: {type: object}
- {post: $widgets, body: {metadata: {name: a}}, only: [/code]}
# kube-apiserver's history of a kind starts with its CRD.
- forget: $group/widgets/
- {watch: "$widgets?resourceVersion=1", save: w}
- {events: w}
