.table: &table application/json;as=Table;v=v1;g=meta.k8s.io
.cells: &cells [/code, /body/columnDefinitions, /body/rows/*/cells]

printer columns:
- define: {}
  edit:
    spec:
      versions:
      - name: v1
        served: true
        storage: true
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        additionalPrinterColumns:
        - {name: Text, type: string, jsonPath: .spec.value}
        - {name: Whole, type: integer, format: int32, jsonPath: .spec.value, priority: 1}
        - {name: Real, type: number, jsonPath: .spec.value}
        - {name: Flag, type: boolean, jsonPath: .spec.value}
        - {name: When, type: date, jsonPath: .spec.value}
        - {name: Ready, type: string, jsonPath: '.spec.conditions[?(@.type=="Ready")].status'}
        - {name: Each, type: string, jsonPath: ".spec.conditions[*].type"}
        - {name: Label, type: string, jsonPath: ".metadata.labels['example\\.test/tier']"}
- {post: $widgets, only: [/code], body: {metadata: {name: a, labels: {example.test/tier: web}}, spec: {value: text}}}
- {post: $widgets, only: [/code], body: {metadata: {name: b}, spec: {value: 7}}}
- {post: $widgets, only: [/code], body: {metadata: {name: c}, spec: {value: 2.5}}}
- {post: $widgets, only: [/code], body: {metadata: {name: d}, spec: {value: true}}}
- {post: $widgets, only: [/code], body: {metadata: {name: e}, spec: {value: [a, 1]}}}
- {post: $widgets, only: [/code], body: {metadata: {name: f}, spec: {value: {k: v}}}}
- {post: $widgets, only: [/code], body: {metadata: {name: g}, spec: {value: ""}}}
- {post: $widgets, only: [/code], body: {metadata: {name: h}, spec: {value: null}}}
- {post: $widgets, only: [/code], body: {metadata: {name: i}, spec: {value: "2999-01-01T00:00:00Z"}}}
- post: $widgets
  only: [/code]
  body:
    metadata: {name: j}
    spec: {conditions: [{type: Paused, status: "False"}, {type: Ready, status: "True"}]}
- {get: $widgets, accept: *table, only: *cells}

what a row carries:
- define: {type: object}
- {post: $widgets, body: {metadata: {name: a}}, only: [/code]}
- {post: $widgets, body: {metadata: {name: b}}, only: [/code]}
- {get: "$widgets?limit=1", accept: *table}
- {get: "$widgets/a?includeObject=Object", accept: *table}
- {get: "$widgets/a?includeObject=None", accept: *table}
- {get: "$widgets/a?includeObject=Other", accept: *table}
- {get: "$widgets?labelSelector=absent", accept: *table}
- {watch: "$widgets?includeObject=None", accept: *table, save: w}
- {events: w, count: 2}

the built-in kinds:
- {post: $core/configmaps, body: {metadata: {name: a}, data: {k: v}, binaryData: {b: YQ==}}, only: [/code]}
- {get: $core/configmaps/a, accept: *table, only: *cells}
- {post: $core/secrets, body: {metadata: {name: a}, stringData: {k: v}}, only: [/code]}
- {get: $core/secrets/a, accept: *table, only: *cells}
- {get: $core, accept: *table, only: *cells}
- post: /apis/coordination.k8s.io/v1/namespaces/$ns/leases
  body: {metadata: {name: a}, spec: {holderIdentity: me}}
  only: [/code]
- {post: /apis/coordination.k8s.io/v1/namespaces/$ns/leases, body: {metadata: {name: b}}, only: [/code]}
- {get: /apis/coordination.k8s.io/v1/namespaces/$ns/leases, accept: *table, only: *cells}
- post: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
  body: {metadata: {name: $ns}}
  accept: *table
  only: *cells
- {define: {type: object}, accept: *table, only: *cells}

events:
- post: $core/events
  only: [/code]
  body:
    metadata: {name: a}
    involvedObject: {kind: Widget, name: one, namespace: $ns, fieldPath: spec.size}
    source: {component: tester, host: here}
    type: Normal
    reason: Seen
    message: " It happened. "
    count: 3
    firstTimestamp: "2001-01-01T00:00:00Z"
    lastTimestamp: "2001-01-02T00:00:00Z"
- {post: $core/events, body: {metadata: {name: b}, involvedObject: {kind: Widget, namespace: $ns}}, only: [/code]}
- post: /apis/events.k8s.io/v1/namespaces/$ns/events
  only: [/code]
  body:
    metadata: {name: c}
    regarding: {kind: Widget, name: one, namespace: $ns}
    eventTime: "2001-01-01T00:00:00.000000Z"
    series: {count: 4, lastObservedTime: "2001-01-02T00:00:00.000000Z"}
    reportingController: example.test/tester
    reportingInstance: first
    action: Look
    reason: Seen
    type: Warning
- {get: $core/events, accept: *table, only: *cells}
- {get: /apis/events.k8s.io/v1/namespaces/$ns/events, accept: *table, only: *cells}
