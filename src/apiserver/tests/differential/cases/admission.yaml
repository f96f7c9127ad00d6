.text: &text {type: string}
.define: &define
  define:
    type: object
    properties:
      trail: {type: array, items: *text, default: []}
      size: {type: integer, maximum: 10}
      outer: {type: object, properties: {inner: {type: string, default: a}}}
.mutating: &mutating /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
.validating: &validating /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
.rule: &rule {operations: ["*"], apiGroups: [$group], apiVersions: [v1], resources: [widgets]}
.a: &a {name: a.example.test, clientConfig: "${a}", admissionReviewVersions: [v1], sideEffects: None, rules: [*rule]}
.b: &b {<<: *a, name: b.example.test, clientConfig: "${b}"}
.c: &c {<<: *a, name: c.example.test, clientConfig: "${c}"}
.mark a: &mark-a {hook: a, body: {allowed: true, patch: [{op: add, path: /spec/trail/-, value: a}]}}
.mark b: &mark-b {hook: b, body: {allowed: true, patch: [{op: add, path: /spec/trail/-, value: b}]}}
.mark c: &mark-c {hook: c, body: {allowed: true, patch: [{op: add, path: /spec/trail/-, value: c}]}}
.allow a: &allow-a {hook: a, body: {allowed: true}}
.allow b: &allow-b {hook: b, body: {allowed: true}}
.named: &named {name: $ns}
.code: &code [/code]
.status: &status [/code, /body/reason, /body/spec, /warnings]
.w: &w {name: w}

what a webhook is sent:
- *define
- *allow-a
- *allow-b
- {post: *mutating, body: {metadata: *named, webhooks: [{<<: *a, rules: [{<<: *rule, resources: ["*/*"]}]}]}}
- {post: *validating, body: {metadata: *named, webhooks: [{<<: *b, admissionReviewVersions: [v9, v1beta1]}]}}
- {post: "$widgets?fieldManager=one", body: {metadata: *w, spec: {size: 1, typo: 1}, status: {phase: Early}}, only: *code}
- reviews: all
- {merge: "$widgets/w?dryRun=All&fieldValidation=Strict", body: {spec: {size: 2}}, only: *code}
- reviews: all
- {merge: $widgets/w/status, body: {spec: {size: 3}, status: {phase: Ready}}, only: *code}
- reviews: all
- {delete: $widgets/w, body: {propagationPolicy: Background}, only: *code}
- reviews: all
- {post: $widgets, body: {metadata: {generateName: w-}}, only: *code}
- {reviews: all, only: [/body/*/name]}
- {apply: "$widgets/w?fieldManager=one", body: {metadata: *w}, only: *code}
- {apply: "$widgets/w?fieldManager=one", body: {metadata: *w}, only: *code}
- {reviews: all, only: [/body/*/operation, /body/*/options]}

order:
- *define
- *mark-a
- *mark-b
- *mark-c
- {post: *mutating, body: {metadata: {name: $ns-2}, webhooks: [*a]}, only: *code}
- {post: *mutating, body: {metadata: {name: $ns-1}, webhooks: [*c, *b]}, only: *code}
- {post: $widgets, body: {metadata: *w, spec: {}}}

reinvocation:
- *define
- *mark-a
- *mark-b
- *mark-c
- post: *mutating
  body: {metadata: *named, webhooks: [{<<: *a, reinvocationPolicy: IfNeeded}, *b, {<<: *c, reinvocationPolicy: IfNeeded}]}
  only: *code
- widget: {}
- *allow-b
- {hook: c, body: {allowed: true}}
- widget: {}

a webhook that was passed over is not reinvoked:
- *define
- *mark-a
- {hook: b, body: {allowed: true, patch: [{op: add, path: /metadata/labels, value: {k: v}}]}}
- *mark-c
- post: *mutating
  body:
    metadata: *named
    webhooks:
    - {<<: *a, reinvocationPolicy: IfNeeded, objectSelector: {matchLabels: {k: v}}}
    - *b
    - {<<: *c, objectSelector: {matchLabels: {k: v}}}
  only: *code
- widget: {}

mutations are pruned, defaulted and validated:
- *define
- {hook: a, body: {allowed: true, patch: [{op: add, path: /spec/outer, value: {typo: 1}}]}}
- *allow-b
- {post: *mutating, body: {metadata: *named, webhooks: [*a, *b]}, only: *code}
- widget: {}
- {reviews: all, only: [/body/*/object/spec]}
- {hook: a, body: {allowed: true, patch: [{op: add, path: /spec/size, value: 11}]}}
- widget: {}
- {hook: a, body: {allowed: true, patch: [{op: add, path: /spec/size, value: null}]}}
- widget: {}
- {hook: a, body: {allowed: true, patch: [{op: add, path: /spec/size, value: 1}]}}
- widget: {size: 11}
- {hook: a, body: {allowed: true, patch: [{op: add, path: /status, value: {phase: Early}}]}}
- {post: $widgets, body: {metadata: *w}}
- {delete: $widgets/w, only: *status}
- {hook: a, body: {allowed: true, patch: [{op: remove, path: /spec/absent}]}}
- {widget: {}, only: *status}

refusals and warnings:
- *define
- *allow-a
- *allow-b
- {post: *mutating, body: {metadata: *named, webhooks: [*a]}, only: *code}
- {post: *validating, body: {metadata: *named, webhooks: [*b]}, only: *code}
- {hook: a, body: {allowed: true, warnings: [first, 'with "quotes"', first]}}
- {hook: b, body: {allowed: false, warnings: [second]}}
- {post: $widgets, body: {metadata: *w}, says: ['admission webhook "b.example.test" denied the request without explanation']}
- widget: {size: 11}
- {hook: b, body: {allowed: false, status: {code: 422, reason: Invalid, message: too plain, details: {causes: [{field: spec, reason: FieldValueInvalid}]}}}}
- {post: $widgets, body: {metadata: *w}, says: ["denied the request: too plain"]}
- {hook: a, body: {allowed: false, status: {code: 200, reason: Whim}}}
- {post: $widgets, body: {metadata: *w}, says: ['"a.example.test" denied the request: Whim']}

failure policy and timeouts:
- *define
- *allow-a
- *allow-b
- {hook: c, body: {allowed: true}}
- post: *mutating
  body:
    metadata: *named
    webhooks:
    - {<<: *a, failurePolicy: Ignore, timeoutSeconds: 1, objectSelector: {matchLabels: {to: a}}}
    - {<<: *b, timeoutSeconds: 1, objectSelector: {matchLabels: {to: slow}}}
    - {<<: *b, name: patient.example.test, objectSelector: {matchLabels: {to: b}}}
  only: *code
- {post: *validating, body: {metadata: *named, webhooks: [*c]}, only: *code}
- {hook: a, body: {allowed: false, delay: 60000}}
- {post: $widgets, body: {metadata: {name: a, labels: {to: a}}}, only: *status}
- {hook: b, body: {allowed: true, delay: 60000}}
- {post: $widgets, body: {metadata: {name: b, labels: {to: slow}}}, only: *status, says: ['failed calling webhook "b.example.test"']}
- {hook: a, body: {allowed: false, patchType: JSONPatch}}
- {post: $widgets, body: {metadata: {name: c, labels: {to: a}}}, only: *status}
- {hook: b, body: {allowed: true, patch: [], patchType: null}}
- {post: $widgets, body: {metadata: {name: d, labels: {to: b}}}, only: *status}
- {hook: b, body: {allowed: true, patch: {}}}
- {post: $widgets, body: {metadata: {name: e, labels: {to: b}}}, only: *status}
- *mark-c
- {widget: {}, only: *status}

rules and selectors:
- *define
- *mark-a
- *mark-b
- *mark-c
- post: *mutating
  body:
    metadata: *named
    webhooks:
    - {<<: *a, rules: [{<<: *rule, operations: [UPDATE]}, {<<: *rule, scope: Cluster}, {<<: *rule, apiVersions: [v2]}]}
    - {<<: *b, objectSelector: {matchExpressions: [{key: k, operator: Exists}]}}
    - {<<: *c, namespaceSelector: {matchLabels: {k: v}}}
  only: *code
- {post: $widgets, body: {metadata: *w, spec: {}}, only: *status}
- {merge: $widgets/w, body: {metadata: {labels: {k: v}}}, only: *status}
- {merge: $widgets/w, body: {metadata: {labels: null}}, only: *status}
- {merge: $widgets/w/status, body: {status: {phase: Ready}}, only: *status}
- {merge: /api/v1/namespaces/$ns, body: {metadata: {labels: {k: v}}}, only: *code}
- pause: 1000
- widget: {}

equivalent versions:
- {hook: convert, body: {rename: {v1: color, v2: colour}}}
- define: {}
  edit:
    spec:
      conversion: {strategy: Webhook, webhook: {clientConfig: "${convert}", conversionReviewVersions: [v1beta1]}}
      versions:
      - {name: v1, served: true, storage: true, schema: &open {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
      - {name: v2, served: true, storage: false, schema: *open}
- {hook: a, body: {allowed: true, patch: [{op: replace, path: /spec/color, value: blue}]}}
- {hook: b, body: {allowed: false}}
- {post: *mutating, body: {metadata: *named, webhooks: [*a, {<<: *b, matchPolicy: Exact}]}, only: *code}
- {post: /apis/$group/v2/namespaces/$ns/widgets, body: {metadata: *w, spec: {colour: red}}}
- reviews: all

configurations that are refused:
- *allow-a
- {post: *validating, body: {metadata: *named, webhooks: [{sideEffects: None}]}}
- {post: *validating, body: {metadata: *named, webhooks: [{<<: *a, name: a.test}, *a, *a]}}
- {post: *validating, body: {metadata: *named, webhooks: [{<<: *a, sideEffects: Some, failurePolicy: Retry, matchPolicy: Any, timeoutSeconds: 31}]}}
- {post: *mutating, body: {metadata: *named, webhooks: [{<<: *a, sideEffects: null, reinvocationPolicy: Always}]}}
- {post: *validating, body: {metadata: *named, webhooks: [{<<: *a, admissionReviewVersions: [v9, v9], clientConfig: {url: "https://127.0.0.1:1/?a"}}]}}
- {post: *validating, body: {metadata: *named, webhooks: [{<<: *a, clientConfig: {service: {port: 0, path: /a//b}}}]}}
- {post: *validating, body: {metadata: *named, webhooks: [{<<: *a, rules: [{}, {<<: *rule, operations: ["*", CREATE], apiVersions: [""], resources: ["*/*", a]}]}]}}
- {post: *validating, body: {metadata: *named, webhooks: [{<<: *a, rules: [{<<: *rule, operations: [READ], scope: Wide}]}]}}
- post: *validating
  body: {metadata: *named, webhooks: [{<<: *a, objectSelector: {matchExpressions: [{key: k, operator: In}]}}]}
  only: [/code, /body/reason]
- post: *validating
  body: {metadata: *named, webhooks: [{<<: *a, matchConditions: [{name: always, expression: "true"}]}]}
  only: *code
  differs: {name: match-conditions, at: [/code]}
