.widget: &widget
  define: {type: object, properties: {size: {type: integer}}}
.marks: &marks
- /code
- /body/kind
- /body/metadata/deletionTimestamp
- /body/metadata/finalizers
- /body/metadata/generation
- /body/metadata/resourceVersion

preconditions:
- *widget
- {post: $widgets, body: {metadata: {name: a}}, save: a, only: [/code]}
- {delete: $widgets/a, body: {preconditions: {uid: other}}}
- {delete: $widgets/a, body: {preconditions: {resourceVersion: "1"}}}
- delete: $widgets/a
  body: {preconditions: {uid: "${a/metadata/uid}", resourceVersion: "${a/metadata/resourceVersion}"}}
- {delete: $widgets/a}

what each built-in kind answers:
- {post: $core/configmaps, body: {metadata: {name: a}}, only: [/code]}
- {delete: "$core/configmaps/a?gracePeriodSeconds=30"}
- {post: $core/secrets, body: {metadata: {name: a}}, only: [/code]}
- {delete: $core/secrets/a, body: {kind: DeleteOptions, apiVersion: meta.k8s.io/v1}}
- {post: /apis/coordination.k8s.io/v1/namespaces/$ns/leases, body: {metadata: {name: a}}, only: [/code]}
- {delete: /apis/coordination.k8s.io/v1/namespaces/$ns/leases/a}
- {post: $core/events, body: {metadata: {name: a}, involvedObject: {namespace: $ns}}, only: [/code]}
- {delete: "$core/events/a?propagationPolicy=Foreground"}

finalizers:
- *widget
- {post: $widgets, body: {metadata: {name: a, finalizers: [example.test/one, bare]}}, save: a}
- {watch: "$widgets?resourceVersion=${a/metadata/resourceVersion}", save: w}
- {delete: $widgets/a}
- {delete: $widgets/a, only: *marks}
- {post: $widgets, body: {metadata: {name: a}}, says: [object is being deleted]}
- {merge: $widgets/a, body: {metadata: {finalizers: [example.test/one, example.test/new]}}}
- {merge: $widgets/a, body: {metadata: {deletionTimestamp: null}, spec: {size: 1}}, only: *marks}
- {merge: $widgets/a, body: {metadata: {deletionGracePeriodSeconds: 5}}}
- {merge: $widgets/a, body: {metadata: {finalizers: [bare]}}, only: *marks}
- {merge: "$widgets/a?dryRun=All", body: {metadata: {finalizers: null}}, only: *marks}
- {merge: $widgets/a, body: {metadata: {finalizers: null}, spec: {size: 2}}}
- {get: $widgets/a}
- {events: w, count: 4}

a policy replaces the finalizer of another:
- {post: $core/configmaps, body: {metadata: {name: a, finalizers: [example.test/hold]}}, only: *marks}
- {merge: $core/configmaps/a, body: {metadata: {finalizers: [example.test/hold, foregroundDeletion]}}, only: *marks}
- {delete: "$core/configmaps/a?dryRun=All", only: *marks}
- {delete: "$core/configmaps/a?propagationPolicy=Orphan&dryRun=All", only: *marks}
- {post: $core/configmaps, body: {metadata: {name: b, finalizers: [example.test/hold]}}, only: *marks}
- {delete: $core/configmaps/b, body: {orphanDependents: false}, only: *marks}
- {post: $core/configmaps, body: {metadata: {name: c, finalizers: [orphan]}}, only: *marks}
- {delete: "$core/configmaps/c?propagationPolicy=Background", only: *marks}

a collection:
- *widget
- {post: $widgets, body: {metadata: {name: a, labels: {k: v}}}, only: [/code]}
- {post: $widgets, body: {metadata: {name: b, labels: {k: v}, finalizers: [example.test/hold]}}, only: [/code]}
- {post: $widgets, body: {metadata: {name: c}}, only: [/code]}
- {post: $widgets, body: {metadata: {name: d}}, only: [/code]}
- {post: $widgets, body: {metadata: {name: e}}, only: [/code]}
- {delete: "$widgets?labelSelector=absent"}
- {delete: "$widgets?labelSelector=k"}
- {delete: "$widgets?fieldSelector=metadata.name=c", only: [/code, /body/items/*/metadata/name]}
- {delete: "$widgets?labelSelector=!k&limit=1", only: [/code, /body/items/*/metadata/name]}
- {delete: "$widgets?labelSelector=("}
- {delete: $widgets, body: {preconditions: {uid: other}}, only: [/code, /body/reason]}
- {get: $widgets, only: [/body/items/*/metadata/name, /body/items/*/metadata/deletionTimestamp]}
