.text: &text {type: string}
.spec: &spec
  type: object
  properties:
    a: *text
    b: *text
    maybe: {type: string, nullable: true}
    ratio: {type: number}
    either: {x-kubernetes-int-or-string: true}
    args: {type: array, items: *text}
    tags: {type: array, items: *text, x-kubernetes-list-type: set}
    numbers: {type: array, items: {type: number}, x-kubernetes-list-type: set}
    pairs:
      type: array
      x-kubernetes-list-type: set
      items: {type: object, x-kubernetes-map-type: atomic, properties: {k: *text, v: *text}}
    ports:
      type: array
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [port, protocol]
      items:
        type: object
        required: [port]
        properties:
          port: {type: integer}
          protocol: {type: string, default: TCP}
          name: *text
          note: *text
    entries: {type: object, additionalProperties: *text}
    selector: {type: object, additionalProperties: *text, x-kubernetes-map-type: atomic}
    nested:
      type: object
      properties:
        one: *text
        two: *text
        deep: {type: object, properties: {size: {type: integer}, mode: {type: string, default: auto}}}
    byName: {type: object, additionalProperties: {type: object, properties: {one: *text, two: *text}}}
    free: {type: object, x-kubernetes-preserve-unknown-fields: true}
    inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
.one: &one $widgets/w?fieldManager=one
.two: &two $widgets/w?fieldManager=two
.forced: &forced $widgets/w?fieldManager=two&force=true
.editor: &editor $widgets/w?fieldManager=editor
.w: &w {name: w}

conflicts, force and shared ownership:
- define: *spec
- {apply: *one, body: {metadata: *w, spec: {a: "1", b: "1"}}}
- {apply: *one, body: {metadata: *w, spec: {a: "1", b: "1"}}}
- {apply: *two, body: {metadata: *w, spec: {a: "2"}}, says: ['Apply failed with 1 conflict: conflict with "one": .spec.a']}
- {apply: *two, body: {metadata: *w, spec: {a: "2", b: "2"}}, says: ['2 conflicts: conflicts with "one":', "- .spec.b"]}
- {apply: *two, body: {metadata: *w, spec: {a: "1"}}}
- {apply: *one, body: {metadata: *w, spec: {a: "3", b: "1"}}}
- {apply: *one, body: {metadata: *w, spec: {b: "1"}}}
- {apply: *forced, body: {metadata: *w, spec: {b: "2"}}}
- {merge: *editor, body: {spec: {a: edited, b: "2"}}}
- {apply: *two, body: {metadata: *w, spec: {a: "2"}}, says: ['conflict with "editor" using $group/v1']}
- {merge: *two, body: {spec: {b: edited}}}
- {apply: *two, body: {metadata: *w, spec: {b: "2"}}}
- {apply: "$widgets/w?fieldManager=two&force=true&dryRun=All", body: {metadata: *w, spec: {a: "9"}}}
- {apply: *one, body: {metadata: *w}}
- {merge: *editor, body: {spec: null}}

sets:
- define: *spec
- {apply: *one, body: {metadata: *w, spec: {tags: [c, a], numbers: [1, 2.5]}}}
- {apply: *two, body: {metadata: *w, spec: {tags: [d, a, "<b>"], numbers: [1.0, 3]}}}
- {apply: *one, body: {metadata: *w, spec: {tags: [e, a, c]}}}
- {merge: *editor, body: {spec: {tags: [c, f, d]}}}
- {apply: *two, body: {metadata: *w, spec: {tags: []}}}
- {apply: *one, body: {metadata: *w, spec: {tags: [a, a]}}}
- {apply: *one, body: {metadata: *w, spec: {tags: null}}}
- {apply: *one, body: {metadata: *w, spec: {pairs: [{k: a}]}}}
- merge: *editor
  body: {spec: {pairs: [{k: a}]}}
  differs: {name: sturdy-tracking, at: [/body/metadata/managedFields]}

map lists:
- define: *spec
- {apply: *one, body: {metadata: *w, spec: {ports: [{port: 80, name: web}, {port: 53, protocol: UDP}]}}}
- {apply: *two, body: {metadata: *w, spec: {ports: [{port: 22}, {port: 80, protocol: TCP, note: shared}]}}}
- apply: *two
  body: {metadata: *w, spec: {ports: [{port: 80, name: other}]}}
  says: ['.spec.ports[port=80,protocol="TCP"].name']
- {apply: *one, body: {metadata: *w, spec: {ports: [{port: 53, protocol: UDP}, {port: 1}, {port: 22}]}}}
- {jsonpatch: *editor, body: [{op: add, path: /spec/ports/0/note, value: edited}]}
- {apply: *one, body: {metadata: *w, spec: {ports: []}}}
- {apply: *two, body: {metadata: *w, spec: {}}}
- {apply: *one, body: {metadata: *w, spec: {ports: [{port: 1}, {port: 1, protocol: TCP}]}}}
- {apply: *one, body: {metadata: *w, spec: {ports: [{name: keyless}]}}}

atomic lists and maps:
- define: *spec
- {apply: *one, body: {metadata: *w, spec: {args: [a, b], selector: {k: v}}}}
- {apply: *two, body: {metadata: *w, spec: {args: [a], selector: {other: v}}}}
- {apply: *two, body: {metadata: *w, spec: {args: [a, b], selector: {k: v}}}}
- {merge: *editor, body: {spec: {selector: {more: v}}}}
- {apply: *forced, body: {metadata: *w, spec: {args: [], selector: {}}}}
- {apply: *two, body: {metadata: *w, spec: {a: "1"}}}

granular maps and defaults:
- define: *spec
- {apply: *one, body: {metadata: *w, spec: {entries: {k: v}, nested: {one: "1", deep: {size: 1}}, byName: {k: {one: "1"}}}}}
- {apply: *two, body: {metadata: *w, spec: {entries: {l: v}, nested: {deep: {mode: manual}}, byName: {k: {two: "2"}}}}}
- {apply: *one, body: {metadata: *w, spec: {entries: {}, nested: {}}}}
- {apply: *two, body: {metadata: *w, spec: {nested: {deep: {}}}}}
- {apply: *two, body: {metadata: *w, spec: {nested: null}}}
- {apply: *one, body: {metadata: *w, spec: {maybe: null, ratio: 2.0, either: 1}}}
- {apply: *two, body: {metadata: *w, spec: {maybe: set, ratio: 2, either: "1"}}}
- {apply: *one, body: {metadata: *w, spec: {a: null}}}

fields without a schema:
- define: *spec
- {apply: *one, body: {metadata: *w, spec: {free: {map: {k: 1}, list: [1, {k: 1}], empty: {}, none: null}}}}
- {apply: *two, body: {metadata: *w, spec: {free: {map: {l: 2}, list: [2]}}}}
- {apply: *forced, body: {metadata: *w, spec: {free: {map: scalar, list: {k: 1}}}}}
- {merge: *editor, body: {spec: {free: {map: {k: {l: 1}}, empty: {k: 1}}}}}
- {apply: *one, body: {metadata: *w, spec: {inner: {apiVersion: v1, kind: Thing, metadata: {name: i, labels: {k: v}, finalizers: [a.test/b]}, data: 1}}}}
- {apply: *one, body: {metadata: *w}}

metadata:
- define: *spec
- apply: *one
  body:
    metadata:
      name: w
      labels: {k: v}
      annotations: {}
      finalizers: [a.test/one]
      ownerReferences: [{apiVersion: a.test/v1, kind: Owner, name: o, uid: first}]
  save: w
- apply: *two
  body:
    metadata:
      name: w
      finalizers: [a.test/two]
      ownerReferences: [{apiVersion: a.test/v1, kind: Owner, name: other, uid: first}]
- {apply: *two, body: {metadata: {name: w, uid: "${w/metadata/uid}", creationTimestamp: null, finalizers: [a.test/two]}}}
- {apply: *two, body: {metadata: {name: w, resourceVersion: "${w/metadata/resourceVersion}"}}}
- {apply: *two, body: {metadata: {name: w, uid: another}}}
- {apply: "$widgets/absent?fieldManager=one", body: {metadata: {name: absent, uid: another}}}
- {apply: *one, body: {metadata: *w}}

configurations that are refused:
- define: *spec
- {apply: $widgets/w, body: {metadata: *w}}
- {apply: *one, body: {metadata: {name: other}}}
- {apply: *one, body: {metadata: *w, apiVersion: $group/v2}}
- {apply: *one, body: {metadata: *w}, edit: {apiVersion: null}}
- {apply: *one, body: {metadata: {name: w, managedFields: [{manager: m}]}}}
- {apply: *one, body: {metadata: *w, spec: {a: 1}}, says: [".spec.a: expected string"]}
- {apply: *one, body: {metadata: *w, spec: {typo: 1}}, says: [".spec.typo: field not declared in schema"]}
- {apply: "$widgets/w?fieldManager=one&fieldValidation=Ignore", body: {metadata: *w, spec: {typo: 1}}}
- {apply: *one, body: {metadata: *w, spec: {args: {}}}}
- {apply: *one, body: {metadata: *w, spec: {either: true}}}
- {apply: *one, text: "[unclosed"}
- {merge: "$widgets/w?force=true", body: {}}
- {get: $widgets/w}

status:
- define: *spec
- {apply: *one, body: {metadata: *w, spec: {a: "1"}, status: {phase: Early}}}
- {apply: "$widgets/w/status?fieldManager=one", body: {metadata: {name: w, labels: {k: v}}, spec: {a: "2"}, status: {phase: Ready}}}
- {apply: "$widgets/w/status?fieldManager=two", body: {metadata: *w, status: {phase: Late}}, says: ['"one" with subresource "status"']}
- {apply: *two, body: {metadata: *w, status: {phase: Late}}}
- {merge: "$widgets/w/status?fieldManager=editor", body: {spec: {a: "3"}, status: {count: 1}}}
- {merge: *editor, body: {spec: {b: "1"}, status: null}}
- {apply: "$widgets/w/status?fieldManager=one", body: {metadata: *w}}

entries that clients write:
- define: *spec
- {post: "$widgets?fieldManager=editor", body: {metadata: *w, spec: {a: "1", tags: [a], ports: [{port: 1}]}}}
- {merge: *editor, body: {metadata: {managedFields: []}}}
- {merge: *editor, body: {metadata: {managedFields: [{manager: broken}]}, spec: {b: "1"}}}
- {merge: *editor, body: {metadata: {managedFields: [{}]}}}
- {merge: *editor, body: {spec: {b: "2"}}}
- {apply: *one, body: {metadata: *w, spec: {a: "2"}}}
- {apply: *one, body: {metadata: *w, spec: {a: "1"}}}
- merge: *editor
  body:
    metadata:
      managedFields:
      - {manager: two, operation: Apply, apiVersion: $group/v1, time: "2001-01-01T00:00:00Z", fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:b": {}, "f:gone": {}}}}
- {apply: *two, body: {metadata: *w}}

old updaters are folded:
- define: *spec
- {post: "$widgets?fieldManager=a", body: {metadata: *w, spec: {entries: {a: v}}}, only: [/code]}
- {merge: "$widgets/w?fieldManager=b", body: {spec: {entries: {b: v}}}, only: [/code]}
- {merge: "$widgets/w?fieldManager=c", body: {spec: {entries: {c: v}}}, only: [/code]}
- {merge: "$widgets/w?fieldManager=d", body: {spec: {entries: {d: v}}}, only: [/code]}
- {merge: "$widgets/w?fieldManager=e", body: {spec: {entries: {e: v}}}, only: [/code]}
- {merge: "$widgets/w?fieldManager=f", body: {spec: {entries: {f: v}}}, only: [/code]}
- {merge: "$widgets/w?fieldManager=g", body: {spec: {entries: {g: v}}}, only: [/code]}
- {merge: "$widgets/w?fieldManager=h", body: {spec: {entries: {h: v}}}, only: [/code]}
- {merge: "$widgets/w?fieldManager=i", body: {spec: {entries: {i: v}}}, only: [/code]}
- {merge: "$widgets/w?fieldManager=j", body: {spec: {entries: {j: v}}}, only: [/code]}
- {merge: "$widgets/w?fieldManager=k", body: {spec: {entries: {k: v}}}}

from client-side apply:
- define: *spec
- post: $widgets?fieldManager=kubectl-client-side-apply
  body:
    metadata:
      name: w
      annotations:
        kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"$group/v1","kind":"Widget","metadata":{"name":"w"},"spec":{"a":"1","b":"1"}}'
    spec: {a: "1", b: "1"}
- {merge: *editor, body: {spec: {b: edited}}, only: [/code]}
- {apply: "$widgets/w?fieldManager=kubectl", body: {metadata: {name: w, namespace: $ns}, spec: {a: "2", b: "2"}}}
- {apply: "$widgets/w?fieldManager=kubectl", body: {metadata: {name: w, namespace: $ns}, spec: {a: "2"}}}

a schema that changes what is atomic:
- define: *spec
- {apply: *one, body: {metadata: *w, spec: {entries: {k: v}, selector: {k: v}, tags: [a]}}, only: [/code]}
- jsonpatch: $crds/widgets.$group
  body:
  - {op: move, from: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/selector/x-kubernetes-map-type, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/entries/x-kubernetes-map-type}
  - {op: remove, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/tags/x-kubernetes-list-type}
  only: [/code]
- {apply: *two, body: {metadata: *w, spec: {entries: {l: v}, selector: {l: v}, tags: [b]}}}
- {apply: *two, body: {metadata: *w, spec: {selector: {l: v}}}}

built-in kinds:
- {apply: "$core/configmaps/w?fieldManager=one", body: {apiVersion: v1, kind: ConfigMap, metadata: *w, data: {a: "1", b: "1"}}}
- {apply: "$core/configmaps/w?fieldManager=two", body: {apiVersion: v1, kind: ConfigMap, metadata: *w, data: {a: "2"}}}
- {apply: "$core/configmaps/w?fieldManager=one", body: {apiVersion: v1, kind: ConfigMap, metadata: *w}}
- {apply: "$core/secrets/w?fieldManager=one", body: {apiVersion: v1, kind: Secret, metadata: *w, stringData: {a: "1"}}}
- {apply: "$core/secrets/w?fieldManager=one", body: {apiVersion: v1, kind: Secret, metadata: *w, data: {b: MQ==}}}

an Event through both its APIs:
- apply: $core/events/w?fieldManager=one
  body: {apiVersion: v1, kind: Event, metadata: *w, involvedObject: {namespace: $ns}, message: first, count: 1}
  only: [/code, /body/metadata/managedFields]
- merge: /apis/events.k8s.io/v1/namespaces/$ns/events/w?fieldManager=two
  body: {metadata: {labels: {k: v}}}
  only: [/code, /body/metadata/managedFields]
