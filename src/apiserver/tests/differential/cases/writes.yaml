.widget: &widget
  define: {type: object, properties: {size: {type: integer}, colour: {type: string}}}
.versions: &versions [/code, /body/metadata/generation, /body/metadata/resourceVersion]
.verdict: &verdict [/code, /body/reason, /warnings]
.fault: &fault {name: client-faults, at: [/code]}

create:
- *widget
- {post: $widgets, body: {metadata: {name: a}, spec: {size: 1}}}
- {post: $widgets, body: {metadata: {name: a}}}
- {post: $widgets, body: {metadata: {}}}
- {post: $widgets, body: {}}
- {post: $widgets, body: {metadata: {name: Not_A_Name}}}
- {post: $widgets, body: {metadata: {name: a/b}}}
- {post: $widgets, body: {metadata: {name: b, namespace: other}}}
- {post: $widgets, body: {metadata: {name: b, resourceVersion: "5"}}, only: [/code], differs: *fault}
- {post: $widgets, body: {kind: Other, metadata: {name: b}}}
- {post: $widgets, body: {apiVersion: $group/v2, metadata: {name: b}}}
- {post: $widgets, text: '{"metadata": {"name": "b"}}'}
- {post: /apis/$group/v1/namespaces/absent/widgets, body: {metadata: {name: b}}}
- {get: $widgets/absent}

fields that belong to the server:
- *widget
- post: $widgets
  save: a
  body:
    metadata:
      name: a
      uid: chosen
      generation: 7
      selfLink: /a
      creationTimestamp: "2001-01-01T00:00:00Z"
      deletionTimestamp: "2001-01-01T00:00:00Z"
      deletionGracePeriodSeconds: 5
- {merge: $widgets/a, body: {metadata: {generation: 9, creationTimestamp: "2001-01-01T00:00:00Z"}}}
- {merge: $widgets/a, body: {metadata: {uid: other}}}
- {merge: $widgets/a, body: {metadata: {name: other}}}
- {merge: $widgets/a, body: {metadata: {namespace: other}}}
- {merge: $widgets/a, body: {metadata: {deletionTimestamp: "2001-01-01T00:00:00Z"}}}
- {merge: $widgets/a, body: {metadata: {deletionGracePeriodSeconds: 5}}}
- {post: $core/configmaps, body: {metadata: {name: a, generation: 7}}}
- {merge: $core/configmaps/a, body: {data: {k: v}}, only: *versions}

metadata:
- {post: $core/configmaps, body: {metadata: {name: a, labels: {"bad key": v, k: "bad value"}}}}
- {post: $core/configmaps, body: {metadata: {name: a, annotations: {"bad key": v}}}}
- {post: $core/configmaps, body: {metadata: {name: a, labels: {k: 1}}}}
- {post: $core/configmaps, body: {metadata: {name: a, annotations: {k: true}}}}
- {post: $core/configmaps, body: {metadata: {name: 5}}}
- {post: $core/configmaps, body: {metadata: []}}
- {post: $core/configmaps, body: {metadata: {name: a, finalizers: ["bad name"]}}}
- {post: $core/configmaps, body: {metadata: {name: a, finalizers: [bare]}}}
- {post: $core/configmaps, body: {metadata: {name: a, finalizers: [orphan, foregroundDeletion]}}}
- {post: $core/configmaps, body: {metadata: {name: a, ownerReferences: [{}]}}}
- post: $core/configmaps
  body:
    metadata:
      name: a
      ownerReferences:
      - {apiVersion: example.test/v1, kind: Absent, name: one, uid: one, controller: true}
      - {apiVersion: example.test/v1, kind: Absent, name: two, uid: two, controller: true}
- post: $core/configmaps?dryRun=All
  differs: {name: advice, at: [/warnings/0]}
  body:
    metadata:
      name: a
      ownerReferences:
      - {apiVersion: example.test/v1, kind: Absent, name: one, uid: one}
      - {apiVersion: example.test/v1, kind: Absent, name: one, uid: one}
- {post: $core/configmaps, body: {metadata: {name: empty, labels: {}, annotations: {}, finalizers: []}, data: {}}}
- {post: $core/configmaps, body: {metadata: {name: nulls, labels: {k: null}, annotations: null}, data: {k: null}}}

generated names:
- {post: $core/configmaps, body: {metadata: {generateName: a-}}}
- {post: $core/configmaps, body: {metadata: {generateName: a-, name: given}}}
- {post: $core/configmaps, body: {metadata: {generateName: Bad_}}, only: [/code, /body/details/causes]}
- post: $core/configmaps
  body: {metadata: {generateName: a123456789b123456789c123456789d123456789e123456789f123456789g123456789}}
- {post: "/api/v1/namespaces?dryRun=All", body: {metadata: {generateName: a-}}}

replace:
- *widget
- {post: $widgets, body: {metadata: {name: a}, spec: {size: 1}}, save: first, only: *versions}
- {put: $widgets/a, body: "${first}", edit: {spec: {size: 2}}, save: second}
- {put: $widgets/a, body: "${first}", edit: {spec: {size: 3}}}
- {put: $widgets/a, body: {metadata: {name: a}}}
- {put: $widgets/a, body: "${second}", edit: {metadata: {name: b}}}
- {put: $widgets/a, body: "${second}", edit: {metadata: {name: null}}}
- {put: $widgets/a, body: "${second}", edit: {metadata: {uid: other}}}
- {put: $widgets/a, body: "${second}", edit: {metadata: {resourceVersion: text}}, only: [/code], differs: *fault}
- {put: $widgets/a, body: "${second}", edit: {metadata: {resourceVersion: "0"}}}
- {put: $widgets/b, body: {metadata: {name: b}}}
- {merge: $widgets/b, body: {}}
- {merge: $widgets/a, body: {metadata: {resourceVersion: "${first/metadata/resourceVersion}"}}}
- {merge: $widgets/a, body: {metadata: {resourceVersion: null}, spec: {size: 5}}, only: *versions}
- {post: $core/configmaps, body: {metadata: {name: a}}, only: *versions}
- {put: $core/configmaps/a, body: {metadata: {name: a}, data: {k: v}}}
- {put: $core/configmaps/a, body: {metadata: {name: a, resourceVersion: "0"}}, only: *versions}
- {put: $core/configmaps/b, body: {metadata: {name: b}}}

generation, and writes that change nothing:
- *widget
- {post: $widgets, body: {metadata: {name: a}, spec: {size: 1}}, save: a, only: *versions}
- {put: $widgets/a, body: "${a}", only: *versions}
- {put: "$widgets/a?fieldManager=other", body: "${a}", only: *versions}
- {merge: $widgets/a, body: {}, only: *versions}
- {merge: $widgets/a, body: {spec: {size: 1, unknown: 1}}, only: *versions}
- {merge: $widgets/a, body: {metadata: {labels: {}, finalizers: []}}, only: *versions}
- {merge: $widgets/a, body: {status: {phase: Ignored}}, only: *versions}
- {merge: $widgets/a, body: {metadata: {labels: {k: v}}}, only: *versions}
- {merge: $widgets/a/status, body: {status: {phase: Ready}}, only: *versions}
- {merge: $widgets/a, body: {spec: {size: 2}}, only: *versions}
- {merge: $widgets/a, body: {spec: null}, only: *versions}

dry runs:
- *widget
- {post: "$widgets?dryRun=All", body: {metadata: {name: a}, spec: {size: 1}}}
- {get: $widgets/a, only: [/code]}
- {post: $widgets, body: {metadata: {name: a}, spec: {size: 1}}, save: a, only: *versions}
- {post: "$widgets?dryRun=All", body: {metadata: {name: a}}}
- {put: "$widgets/a?dryRun=All", body: "${a}", edit: {spec: {size: 2}}}
- {merge: "$widgets/a?dryRun=All&dryRun=All", body: {spec: {size: 3}}, only: *versions}
- {delete: "$widgets/a?dryRun=All"}
- {delete: $widgets/a, body: {dryRun: [All]}}
- {delete: $widgets/a, body: {dryRun: [All], propagationPolicy: Foreground}}
- {delete: "$widgets?dryRun=All"}
- {get: $widgets/a}

options that are not valid:
- {post: "$core/configmaps?dryRun=Some", body: {metadata: {name: a}}}
- {post: "$core/configmaps?dryRun=", body: {metadata: {name: a}}}
- {post: "$core/configmaps?fieldValidation=Loose", body: {metadata: {name: a}}}
- {post: "$core/configmaps?fieldManager=a%0Ab", body: {metadata: {name: a}}}
- {post: $core/configmaps, body: {metadata: {name: a}}, only: [/code]}
- {put: "$core/configmaps/a?dryRun=Some&fieldValidation=Loose", body: {metadata: {name: a}}}
- {merge: "$core/configmaps/a?force=true", body: {}}
- {apply: $core/configmaps/a, body: {apiVersion: v1, kind: ConfigMap}}
- {delete: "$core/configmaps/a?dryRun=Some"}
- {delete: "$core/configmaps/a?propagationPolicy=Sideways"}
- {delete: $core/configmaps/a, body: {propagationPolicy: Orphan, orphanDependents: true}}
- {delete: $core/configmaps/a, body: {gracePeriodSeconds: soon}, only: [/code], differs: *fault}
- {delete: $core/configmaps/a, text: "{", only: [/code], differs: *fault}
- {get: $core/configmaps/a, only: [/code]}

unknown and repeated fields:
- *widget
- {post: $widgets, body: {metadata: {name: a, odd: 1}, odd: 1, spec: {odd: 1}}}
- {post: "$widgets?fieldValidation=Ignore", body: {metadata: {name: b}, odd: 1}, only: *verdict}
- {post: "$widgets?fieldValidation=Strict", body: {metadata: {name: c}, odd: 1}, says: ['unknown field "odd"']}
- {merge: "$widgets/a?fieldValidation=Strict", body: {spec: {odd: 1}}, says: ['unknown field "spec.odd"']}
- {merge: $widgets/a, body: {spec: {odd: 1}}, only: *verdict}
- {post: $core/configmaps, body: {metadata: {name: a}, Data: {k: v}}}
- {post: "$core/configmaps?fieldValidation=Strict", body: {metadata: {name: b, odd: 1}}}
- {strategic: "$core/configmaps/a?fieldValidation=Strict", body: {odd: 1}}
- post: $core/configmaps
  text: '{"metadata": {"name": "c"}, "data": {"k": "1", "k": "2"}}'
  only: [/code, /warnings, /body/data]
- post: $core/configmaps?fieldValidation=Strict
  text: '{"metadata": {"name": "d"}, "data": {"k": "1", "k": "2"}}'
  says: ['duplicate field "data.k"']
- {merge: $widgets/a, text: '{"spec": {"size": 1, "size": 2}}', only: [/code, /warnings, /body/spec]}
- {merge: "$widgets/a?fieldValidation=Strict", text: '{"spec": {"size": 1, "size": 3}}'}
- {merge: "$widgets/a?fieldValidation=Ignore", text: '{"spec": {"size": 1, "size": 4}}', only: *verdict}

bodies:
- {post: $core/configmaps, type: application/yaml, text: "metadata: {name: a}\ndata:\n  k: 'no'\n"}
- {post: $core/configmaps, type: application/yaml, text: "metadata: {name: b}\ndata:\n  k: no\n"}
- {post: $core/configmaps, type: "application/json; charset=utf-8", body: {metadata: {name: c}}, only: [/code]}
- {post: $core/configmaps, type: text/plain, body: {metadata: {name: d}}}
- {post: $core/configmaps, text: "{"}
- {post: $core/configmaps, text: "[]"}
- {post: $core/configmaps, text: ""}
- {post: $core/configmaps, body: {kind: Secret, apiVersion: v1, metadata: {name: d}}}
- {merge: $core/configmaps/a, type: application/json, body: {}}

a dry run in the URL of a deletion with a body:
- {post: $core/configmaps, body: {metadata: {name: a}}, only: [/code]}
- {delete: "$core/configmaps/a?dryRun=All", body: {}, only: [/code]}
- {get: $core/configmaps/a, only: [/code], differs: {name: deletion-dry-run, at: [/code]}}

repeated keys in YAML:
- post: $core/configmaps
  type: application/yaml
  text: "metadata: {name: a}\ndata: {k: one, k: two}\n"
  only: [/code, /body/data]
  differs: {name: repeated-yaml-keys, at: [/code, /body]}
- post: $core/configmaps?fieldValidation=Strict
  type: application/yaml
  text: "metadata: {name: b}\ndata: {k: one, k: two}\n"

a missing object:
- *widget
- {put: $widgets/a, body: {metadata: {name: a, uid: gone, resourceVersion: "5"}}}
- {put: $widgets/a/status, body: {metadata: {name: a}}}
- {jsonpatch: $widgets/a, body: []}
- {apply: "$widgets/a?fieldManager=one", body: {metadata: {name: a, uid: gone}}}
- {apply: "$widgets/a?fieldManager=one", body: {metadata: {name: a, resourceVersion: "5"}}, only: *versions}
