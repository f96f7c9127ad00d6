.state: &state [/code, /body/spec, /body/status/phase, /body/metadata/deletionTimestamp, /body/metadata/finalizers]

create and update:
- {get: $core, save: own}
- {post: /api/v1/namespaces, body: {metadata: {name: has.dot}}}
- {post: "/api/v1/namespaces?dryRun=All", body: {metadata: {name: $ns-b, namespace: other}, status: {phase: Terminating}}}
- {merge: $core, body: {metadata: {labels: {kubernetes.io/metadata.name: other, k: v}}}}
- {merge: $core, body: {spec: {finalizers: []}, status: {phase: Terminating}}, only: *state}
- {merge: $core/status, body: {status: {phase: Terminating}}}
- {merge: $core/status, body: {status: {conditions: [{type: Own, status: "True"}]}}}
- {delete: /api/v1/namespaces/default}
- {delete: /api/v1/namespaces/kube-system}
- {delete: /api/v1/namespaces/kube-public}
- {get: /api/v1/namespaces/kube-public, only: *state}

a deleted namespace is emptied, and waits for finalizers:
- {post: $core/secrets, body: {metadata: {name: plain}}, only: [/code]}
- {post: $core/configmaps, body: {metadata: {name: held, finalizers: [example.test/hold]}}, only: [/code]}
- {delete: $core}
- {post: $core/configmaps, body: {metadata: {name: late}}}
- {get: $core/secrets/plain, until: {/code: 404}}
- {get: $core/configmaps/held, until: {/body/metadata/deletionGracePeriodSeconds: 0}, only: *state}
- {get: $core, only: *state}
- {delete: $core, only: *state}
- {merge: $core/configmaps/held, body: {metadata: {finalizers: null}}, only: [/code]}
- {get: $core, until: {/code: 404}}

a finalizer in the metadata keeps an empty namespace:
- {merge: $core, body: {metadata: {finalizers: [example.test/hold]}}, only: [/code]}
- {delete: $core, only: *state}
- {get: $core, until: {/body/spec: {}}, only: *state}
- {merge: $core, body: {metadata: {finalizers: null}}, only: [/code]}
- {get: $core, until: {/code: 404}}

finalizers in the spec:
- {post: /api/v1/namespaces, body: {metadata: {name: $ns-b}, spec: {finalizers: [bare]}}}
- {post: /api/v1/namespaces, body: {metadata: {name: $ns-b}, spec: {finalizers: [example.test/hold]}}}
- {delete: $core-b, only: *state}
- {get: $core-b, until: {/body/spec/finalizers: [example.test/hold]}, only: *state}
- {put: $core-b/finalize, body: {metadata: {name: $ns-b}, spec: {finalizers: []}}, only: [/code, /body/spec]}
- {get: $core-b, until: {/code: 404}}

the subresources:
- merge: $core/status
  body: {metadata: {labels: {k: v}}}
  only: [/code, /body/metadata/labels]
  differs: {name: namespace-status, at: [/body/metadata/labels/k]}
- {get: $core/finalize}
- {merge: $core/finalize, body: {}}
- {put: $core/finalize, body: {metadata: {name: $ns}, spec: {finalizers: [kubernetes, example.test/hold]}}, only: *state}
