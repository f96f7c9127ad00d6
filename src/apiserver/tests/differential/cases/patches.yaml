.content: &content [/code, /body/reason, /body/details/causes, /body/spec, /body/data]
.lists: &lists [/code, /body/metadata/finalizers, /body/metadata/ownerReferences/*/uid, /body/metadata/labels, /body/data]
.widget: &widget
  define: {type: object, x-kubernetes-preserve-unknown-fields: true}
.a: &a {post: $widgets, body: {metadata: {name: a}, spec: {list: [1, 2], map: {a/b: 1, c~d: 2}}}, only: [/code]}

merge patches:
- *widget
- *a
- {merge: $widgets/a, body: {spec: {list: [3], map: {a/b: null, e: {f: null, g: 1}}}}, only: *content}
- {merge: $widgets/a, body: {spec: {map: text, absent: null}}, only: *content}
- {merge: $widgets/a, body: {spec: {map: {k: 1.0, l: 1.5, m: 9007199254740993}}}, only: *content}
- {merge: $widgets/a, body: {spec: 1}}
- {merge: $widgets/a, body: {metadata: {labels: {k: 1}}}}
- {merge: $widgets/a, body: {kind: null}}
- {merge: $widgets/a, text: "{"}
- {merge: $widgets/a, text: "[]"}
- {strategic: $widgets/a, body: {}}

JSON patches:
- *widget
- *a
- {jsonpatch: $widgets/a, only: *content, body: []}
- {jsonpatch: $widgets/a, only: *content, body: [{op: add, path: /spec/list/-, value: 3}, {op: add, path: /spec/list/0, value: 0}]}
- {jsonpatch: $widgets/a, only: *content, body: [{op: remove, path: /spec/map/a~1b}, {op: replace, path: /spec/map/c~0d, value: 3}]}
- {jsonpatch: $widgets/a, only: *content, body: [{op: copy, from: /spec/list, path: /spec/copy}, {op: move, from: /spec/copy/0, path: /spec/moved}]}
- {jsonpatch: $widgets/a, only: *content, body: [{op: test, path: /spec/list, value: [0, 1, 2, 3]}, {op: test, path: /spec/absent, value: null}]}
- {jsonpatch: $widgets/a, only: *content, body: [{op: replace, path: /spec/absent, value: 1}]}
- {jsonpatch: $widgets/a, body: [{op: remove, path: /spec/list}, {op: test, path: /spec/moved, value: 1}]}
- {jsonpatch: $widgets/a, body: [{op: remove, path: /spec/nothing}]}
- {jsonpatch: $widgets/a, body: [{op: add, path: /spec/nothing/deeper, value: 1}]}
- {jsonpatch: $widgets/a, body: [{op: add, path: /spec/list/9, value: 1}]}
- {jsonpatch: $widgets/a, body: [{op: move, from: /spec/nothing, path: /spec/other}]}
- {jsonpatch: $widgets/a, body: [{op: invent, path: /spec}]}
- {jsonpatch: $widgets/a, body: {op: remove, path: /spec}}
- {jsonpatch: $widgets/a, body: [{op: replace, path: /metadata/resourceVersion, value: "1"}]}
- {get: $widgets/a, only: *content}
- {jsonpatch: $widgets/a, only: *content, body: [{op: remove, path: /spec/list/-1}]}
- {jsonpatch: $widgets/a, only: *content, body: [{op: add, path: /spec/list/-1, value: 7}, {op: replace, path: /spec/list/-2, value: 8}]}
- {jsonpatch: $widgets/a, only: *content, body: [{op: remove, path: /spec/list/-9}]}
- {jsonpatch: $widgets/a, only: *content, body: [1]}

strategic patches:
- post: $core/configmaps
  only: [/code]
  body:
    metadata:
      name: a
      labels: {k: v}
      finalizers: [example.test/a, example.test/b]
      ownerReferences:
      - {apiVersion: example.test/v1, kind: Absent, name: one, uid: one}
      - {apiVersion: example.test/v1, kind: Absent, name: two, uid: two}
    data: {k: v, l: w}
- {strategic: $core/configmaps/a, only: *lists, body: {metadata: {finalizers: [example.test/c, example.test/a]}, data: {k: null}}}
- {strategic: $core/configmaps/a, only: *lists, body: {metadata: {$deleteFromPrimitiveList/finalizers: [example.test/a]}}}
- {strategic: $core/configmaps/a, only: *lists, body: {metadata: {$setElementOrder/ownerReferences: [{uid: two}, {uid: one}]}}}
- {strategic: $core/configmaps/a, body: {metadata: {ownerReferences: [{uid: one, name: renamed}]}}}
- {strategic: $core/configmaps/a, only: *lists, body: {metadata: {ownerReferences: [{uid: two, $patch: delete}]}}}
- strategic: $core/configmaps/a
  only: *lists
  body: {metadata: {ownerReferences: [{$patch: replace}, {apiVersion: example.test/v1, kind: Absent, name: six, uid: six}]}}
- {strategic: $core/configmaps/a, only: *lists, body: {data: {$patch: replace, m: x, o: z}}}
- {strategic: $core/configmaps/a, only: *lists, body: {data: {$retainKeys: [m, p], p: q}}}
- {strategic: $core/configmaps/a, only: *lists, body: {metadata: {labels: {$patch: delete}}}}
- {strategic: $core/configmaps/a, body: {data: {$retainKeys: [m], other: q}}}
- {strategic: $core/configmaps/a, body: {data: {$patch: other}}, only: [/code], differs: &fault {name: client-faults, at: [/code]}}
- {strategic: $core/configmaps/a, body: {metadata: {ownerReferences: [{name: keyless}]}}, only: [/code], differs: *fault}
- {strategic: $core/configmaps/a, text: "[]"}
