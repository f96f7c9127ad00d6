.names: &names [/code, /body/metadata, /body/items/*/metadata/name]
.a: &a {post: $core/configmaps, body: {metadata: {name: a, labels: {tier: web, size: "1"}}}, save: a, only: [/code]}
.b: &b {post: $core/configmaps, body: {metadata: {name: b, labels: {tier: db, size: "5"}}}, only: [/code]}
.c: &c {post: $core/configmaps, body: {metadata: {name: c, labels: {tier: ""}}}, only: [/code]}
.d: &d {post: $core/configmaps, body: {metadata: {name: d}}, only: [/code]}

the form of a list:
- {get: $core/configmaps}
- *a
- {get: $core/configmaps, differs: {name: typed-items, at: [/body/items/*/apiVersion, /body/items/*/kind]}}
- {get: /api/v1/namespaces/absent/configmaps}
- define: {type: object}
- {post: $widgets, body: {metadata: {name: a}}, only: [/code]}
- {get: $widgets}
- {get: /apis/$group/v1/widgets, only: *names}

label selectors:
- *a
- *b
- *c
- *d
- {get: "$core/configmaps?labelSelector=tier", only: *names}
- {get: "$core/configmaps?labelSelector=!tier", only: *names}
- {get: "$core/configmaps?labelSelector=tier=", only: *names}
- {get: "$core/configmaps?labelSelector=tier==web", only: *names}
- {get: "$core/configmaps?labelSelector=tier!=web", only: *names}
- {get: "$core/configmaps?labelSelector=tier in (web, db),size!=5", only: *names}
- {get: "$core/configmaps?labelSelector=tier in (web,)", only: *names}
- {get: "$core/configmaps?labelSelector=tier in ()", only: *names}
- {get: "$core/configmaps?labelSelector=tier notin (web)", only: *names}
- {get: "$core/configmaps?labelSelector=size%3E2", only: *names}
- {get: "$core/configmaps?labelSelector=size%3C2", only: *names}
- {get: "$core/configmaps?labelSelector= tier = web ", only: *names}
- {get: "$core/configmaps?labelSelector=in in (in)", only: *names}
- {get: "$core/configmaps?labelSelector=tier,"}
- {get: "$core/configmaps?labelSelector=size%3Ebig"}
- {get: "$core/configmaps?labelSelector=tier in web"}
- {get: "$core/configmaps?labelSelector=a/b/c"}
- {get: "$core/configmaps?labelSelector=tier=-"}
- {get: "$core/configmaps?labelSelector=!tier=web"}

field selectors:
- *a
- *b
- {get: "$core/configmaps?fieldSelector=metadata.name=a", only: *names}
- {get: "$core/configmaps?fieldSelector=metadata.name!=a,metadata.namespace==$ns", only: *names}
- {get: "/api/v1/configmaps?fieldSelector=metadata.namespace=$ns", only: *names}
- {get: "$core/configmaps?fieldSelector=metadata.name=a,", only: *names}
- {get: "$core/configmaps?fieldSelector=metadata.name=a%5C,b", only: *names}
- {get: "$core/configmaps?fieldSelector=metadata.name"}
- {get: "$core/configmaps?fieldSelector=data.k=v"}
- {post: $core/secrets, body: {metadata: {name: a}, type: example.test/own}, only: [/code]}
- {post: $core/secrets, body: {metadata: {name: b}}, only: [/code]}
- {get: "$core/secrets?fieldSelector=type=Opaque", only: *names}
- {get: "/api/v1/namespaces?fieldSelector=status.phase=Active,metadata.name=$ns", only: *names}

selectable fields of a custom kind:
- define: {}
  edit:
    spec:
      versions:
      - name: v1
        served: true
        storage: true
        selectableFields: [{jsonPath: .spec.colour}, {jsonPath: .spec.size}, {jsonPath: .spec.lit}]
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                properties: {colour: {type: string}, size: {type: integer}, lit: {type: boolean}}
- {post: $widgets, body: {metadata: {name: a}, spec: {colour: red, size: 1, lit: true}}, only: [/code]}
- {post: $widgets, body: {metadata: {name: b}}, only: [/code]}
- {get: "$widgets?fieldSelector=spec.colour=red,spec.size=1,spec.lit=true", only: *names}
- {get: "$widgets?fieldSelector=spec.size=", only: *names}
- {get: "$widgets?fieldSelector=spec.lit!=true", only: *names}
- {get: "$widgets?fieldSelector=spec.other=1"}

pages are of one revision:
- *a
- *b
- *c
- *d
- {get: "$core/configmaps?limit=2", save: first, only: *names}
- {delete: $core/configmaps/c, only: [/code]}
- {post: $core/configmaps, body: {metadata: {name: e}}, only: [/code]}
- {get: "$core/configmaps?limit=1&continue=${first/metadata/continue}", save: second, only: *names}
- {get: "$core/configmaps?limit=1&continue=${second/metadata/continue}", only: *names}
- {get: "$core/configmaps?continue=${first/metadata/continue}&resourceVersion=0", only: *names}
- {get: "$core/configmaps?continue=${first/metadata/continue}&resourceVersion=${a/metadata/resourceVersion}"}
- {get: "$core/configmaps?continue=${first/metadata/continue}&resourceVersion=0&resourceVersionMatch=NotOlderThan"}
- {get: "$core/configmaps?continue=nonsense"}
- {get: "$core/configmaps?limit=1&labelSelector=tier", only: *names}
- {get: "$core/configmaps?limit=4", only: *names}
- {get: "$core/configmaps?limit=0", only: *names}
- {get: "$core/configmaps?limit=-1", only: *names}
- {get: "$core/configmaps?limit=many"}

revisions:
- *a
- *b
- {get: "$core/configmaps?resourceVersion=${a/metadata/resourceVersion}&resourceVersionMatch=Exact", only: *names}
- {get: "$core/configmaps?resourceVersion=${a/metadata/resourceVersion}&limit=5", only: *names}
- {get: $core/configmaps, save: now, only: *names}
- {get: "$core/configmaps?resourceVersion=${now/metadata/resourceVersion}", only: *names}
- {get: "$core/configmaps?resourceVersion=${now/metadata/resourceVersion}&resourceVersionMatch=NotOlderThan", only: *names}
- {get: "$core/configmaps?resourceVersion=0&limit=1", only: *names}
- {get: "$core/configmaps?resourceVersion=0&resourceVersionMatch=Exact"}
- {get: "$core/configmaps?resourceVersionMatch=NotOlderThan"}
- {get: "$core/configmaps?resourceVersion=1&resourceVersionMatch=Roughly"}
- {get: "$core/configmaps?sendInitialEvents=true"}
- {get: "$core/configmaps?resourceVersion=text", only: [/code]}
- {get: "$core/configmaps?resourceVersion=999999999"}
- {get: "$core/configmaps/a?resourceVersion=999999999"}
- {get: "$core/configmaps/a?resourceVersion=0", only: [/code]}
