.text: &text {type: string}
.status: &status {type: object, properties: {phase: *text}}
.v1: &v1
  name: v1
  served: true
  storage: true
  subresources: {status: {}}
  schema:
    openAPIV3Schema:
      type: object
      properties:
        spec: {type: object, properties: {color: *text, both: *text, size: {type: integer, default: 1}}}
        status: *status
.v2: &v2
  name: v2
  served: true
  storage: false
  subresources: {status: {}}
  schema:
    openAPIV3Schema:
      type: object
      properties:
        spec: {type: object, properties: {colour: {type: string, maxLength: 5}, both: *text, size: {type: integer, default: 2}}}
        status: *status
.plain: &plain {define: {}, edit: {spec: {versions: [*v1, *v2]}}}
.converter: &converter {hook: convert, body: {rename: {v1: color, v2: colour}}}
.converted: &converted
  define: {}
  edit:
    spec:
      versions: [*v1, *v2]
      conversion: {strategy: Webhook, webhook: {clientConfig: "${convert}", conversionReviewVersions: [v1]}}
.second: &second /apis/$group/v2/namespaces/$ns/widgets
.w2: &w2 /apis/$group/v2/namespaces/$ns/widgets/w
.two: &two /apis/$group/v2/namespaces/$ns/widgets/w?fieldManager=two
.forced: &forced /apis/$group/v2/namespaces/$ns/widgets/w?fieldManager=two&force=true
.w: &w {name: w}

without a webhook:
- *plain
- {post: *second, body: {metadata: *w, spec: {both: "1"}}}
- {merge: $widgets/w, body: {spec: {both: "2", size: null}}}
- {get: *second}
- {post: *second, body: {metadata: {name: pruned}, spec: {colour: red}}}
- {post: *second, body: {apiVersion: $group/v1, metadata: {name: other}}}
- {get: /apis/$group}
- merge: $widgets/w
  body: {spec: {color: blue}}
  differs: {name: sturdy-tracking, at: [/body/metadata/managedFields]}

by webhook:
- *converter
- *converted
- {post: *second, body: {metadata: *w, spec: {colour: red}}, save: w}
- {watch: "/apis/$group/v2/namespaces/$ns/widgets?resourceVersion=${w/metadata/resourceVersion}", save: events}
- {get: $widgets/w}
- {merge: $widgets/w, body: {spec: {color: magenta}}}
- {get: *second}
- {merge: *w2, body: {spec: {both: "1"}}}
- {merge: *w2, body: {spec: {colour: crimson}}}
- {merge: /apis/$group/v2/namespaces/$ns/widgets/w/status, body: {status: {phase: Ready}}}
- {delete: *w2}
- {events: events, count: 4, only: [/body/*/type, /body/*/object/apiVersion, /body/*/object/spec]}

apply across versions by webhook:
- *converter
- *converted
- {apply: "$widgets/w?fieldManager=one", body: {metadata: *w, spec: {color: red, both: "1"}}}
- {apply: *two, body: {metadata: *w, spec: {colour: blue}}}
- {apply: *two, body: {metadata: *w, spec: {colour: red}}}
- {apply: "$widgets/w?fieldManager=one", body: {metadata: *w, spec: {both: "1"}}}
- {merge: "$widgets/w?fieldManager=editor", body: {spec: {color: green}}}
- {apply: *two, body: {metadata: *w, spec: {colour: blue}}, says: ['"editor" using $group/v1: .spec.color']}
- {apply: *forced, body: {metadata: *w, spec: {colour: blue}}}
- {apply: "$widgets/w?fieldManager=two", body: {metadata: *w, spec: {both: "1"}}}
- {merge: "/apis/$group/v2/namespaces/$ns/widgets/w?fieldManager=editor", body: {spec: {colour: pink, both: null}}}
- {merge: "$widgets/w?fieldManager=editor", body: {spec: {both: "2"}}}

apply across versions without a webhook:
- *plain
- {apply: "$widgets/w?fieldManager=one", body: {metadata: *w, spec: {both: "1"}}}
- {apply: *two, body: {metadata: *w, spec: {both: "2"}}}
- {apply: *forced, body: {metadata: *w, spec: {both: "2"}}}
- {apply: "$widgets/w?fieldManager=two", body: {metadata: *w, spec: {size: 3}}}

a converter that fails:
- *converter
- *converted
- {post: $widgets, body: {metadata: *w, spec: {color: red}}, only: [/code]}
- {hook: convert, body: {result: {status: Failure, message: no such colour}}}
- {get: *w2, says: [no such colour]}
- {post: *second, body: {metadata: {name: other}}}
- {get: $widgets/w, only: [/code]}
- {hook: convert, body: {result: {status: Success}, convertedObjects: []}}
- {get: *w2}
- {hook: convert, body: {result: {status: Success}, convertedObjects: [{apiVersion: $group/v2, kind: Widget, metadata: {name: other}}]}}
- {get: *w2}

a new storage version:
- *plain
- {post: $widgets, body: {metadata: *w, spec: {both: "1"}}, only: [/code]}
- jsonpatch: $crds/widgets.$group
  body:
  - {op: replace, path: /spec/versions/0/storage, value: false}
  - {op: replace, path: /spec/versions/1/storage, value: true}
  only: [/code, /body/status/storedVersions]
- {get: *w2}
- {apply: *two, body: {metadata: *w, spec: {both: "1"}}}
- {jsonpatch: $crds/widgets.$group, body: [{op: replace, path: /spec/versions/0/served, value: false}], only: [/code]}
- {get: $widgets/w, only: [/code]}
- {jsonpatch: $crds/widgets.$group, body: [{op: remove, path: /spec/versions/0}]}
- {merge: $crds/widgets.$group/status, body: {status: {storedVersions: [v2]}}, only: [/code, /body/status/storedVersions]}
- {jsonpatch: $crds/widgets.$group, body: [{op: remove, path: /spec/versions/0}], only: [/code]}
- {get: *w2}
- apply: *two
  body: {metadata: *w, spec: {both: "1", colour: red}}
  only: [/code]
  differs: {name: sturdy-tracking, at: [/code]}

deprecated versions:
- define: {}
  edit:
    spec:
      versions:
      - {<<: *v1, deprecated: true}
      - *v2
      - {<<: *v2, name: v3, deprecated: true, deprecationWarning: use v2}
      - {<<: *v2, name: v4alpha1, deprecated: true}
- {get: $widgets, only: [/code, /warnings]}
- {get: *second, only: [/code, /warnings]}
- {post: /apis/$group/v3/namespaces/$ns/widgets, body: {metadata: *w}, only: [/code, /warnings]}
- {get: /apis/$group/v4alpha1/namespaces/$ns/widgets/w, only: [/code, /warnings]}
