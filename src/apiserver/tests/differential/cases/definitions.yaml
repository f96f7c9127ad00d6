.text: &text {type: string}
.object: &object {type: object}
.crd: &crd $crds/widgets.$group
.v1: &v1 {name: v1, served: true, storage: true, schema: {openAPIV3Schema: *object}}
.settled: &settled [/code, /body/spec, /body/status, /body/metadata/generation, /body/metadata/finalizers]

life cycle:
- define: {type: object, description: "", nullable: false, required: [], properties: {size: {type: number, maximum: 10.0, minimum: 0}}}
  edit: {spec: {preserveUnknownFields: false, names: {shortNames: [], categories: [all]}}, status: {storedVersions: [v9]}}
  only: *settled
  differs: {name: established-at-once, at: [/body/status/acceptedNames, /body/status/conditions]}
- {get: *crd, only: *settled, save: crd}
- {put: *crd, body: "${crd}", only: *settled}
- {put: *crd, body: "${crd}", edit: {metadata: {resourceVersion: null}}}
- {merge: *crd, body: {metadata: {labels: {k: v}}, status: {storedVersions: []}}, only: *settled}
- {merge: *crd, body: {spec: {names: {shortNames: [wg]}}}, only: [/code, /body/metadata/generation]}
- {get: *crd, only: [/body/status/acceptedNames]}
- {merge: *crd, body: {spec: {scope: Cluster, names: {kind: Gadget}}}}
- {merge: *crd, body: {spec: {group: other.example.test, names: {plural: gadgets}}}}
- {post: $widgets, body: {metadata: {name: held, finalizers: [a.test/hold]}}, only: [/code]}
- {post: $widgets, body: {metadata: {name: free}}, only: [/code]}
- {delete: *crd, only: *settled}
- {get: $widgets/free, until: {/code: 404}}
- {post: $widgets, body: {metadata: {name: late}}}
- {get: $widgets/held, only: [/code, /body/metadata/deletionTimestamp]}
- {merge: $widgets/held, body: {metadata: {finalizers: null}}, only: [/code]}
- {get: *crd, until: {/code: 404}}
- {get: $widgets, until: {/code: 404}, only: [/code]}
- define: *object
- {get: $widgets, only: [/code, /body/items]}

names:
- {define: *object, edit: {metadata: {name: other.$group}}}
- {define: *object, edit: {spec: {group: dotless, scope: Galactic}}}
- {define: *object, edit: {spec: {group: null, scope: null, names: null}}}
- {define: *object, edit: {spec: {names: {kind: Wid_get, singular: Widget, shortNames: [ok, "1"], categories: [A]}}}}
- {define: *object, edit: {spec: {names: {listKind: Widget}}}}
- {define: *object, edit: {spec: {preserveUnknownFields: true}}}
- {define: *object, edit: {spec: {names: {shortNames: [wg]}}}}
- define: *object
  edit: {metadata: {name: gadgets.$group}, spec: {names: {plural: gadgets, kind: Gadget, shortNames: [wg]}}}
  differs: {name: names-in-use, at: [/code, /body]}

protected groups:
- define: *object
  edit: {metadata: {name: widgets.$ns.k8s.io}, spec: {group: $ns.k8s.io}}
- define: *object
  edit: {metadata: {name: widgets.$ns.k8s.io, annotations: {api-approved.kubernetes.io: maybe}}, spec: {group: $ns.k8s.io}}
- define: *object
  edit: {metadata: {name: widgets.$ns.k8s.io, annotations: {api-approved.kubernetes.io: unapproved yet}}, spec: {group: $ns.k8s.io}}
- {get: $crds/widgets.$ns.k8s.io, only: [/body/status/conditions/type=KubernetesAPIApprovalPolicyConformant]}

versions:
- {define: {}, edit: {spec: {versions: []}}}
- {define: {}, edit: {spec: {versions: [{<<: *v1, storage: false}]}}}
- {define: {}, edit: {spec: {versions: [*v1, {<<: *v1, name: v2}]}}}
- {define: {}, edit: {spec: {versions: [*v1, {<<: *v1, storage: false}]}}}
- {define: {}, edit: {spec: {versions: [{<<: *v1, name: V1}]}}}
- {define: {}, edit: {spec: {versions: [{name: v1, served: true, storage: true}]}}}
- {define: {}, edit: {spec: {versions: [{<<: *v1, deprecationWarning: early}]}}}
- {define: {}, edit: {spec: {versions: [*v1, {name: v2, schema: {openAPIV3Schema: {type: array}}}]}}}
- {define: {}, edit: {spec: {versions: [{<<: *v1, subresources: {scale: {labelSelectorPath: .metadata.labels}}}]}}}
- {define: {}, edit: {spec: {versions: [{<<: *v1, subresources: {scale: {specReplicasPath: spec.a, statusReplicasPath: .spec.a}}}]}}}
- define: {}
  edit:
    spec:
      versions:
      - <<: *v1
        additionalPrinterColumns:
        - {}
        - {name: A, type: text, format: bold, jsonPath: spec.a}
- define: {}
  edit:
    spec:
      versions:
      - <<: *v1
        schema: {openAPIV3Schema: {type: object, properties: {a: *text, b: *object}}}
        selectableFields: [{jsonPath: .a}, {jsonPath: .a}, {jsonPath: .b}, {jsonPath: .c}, {jsonPath: ""}, {jsonPath: "['a']"}, {jsonPath: .metadata.name}]
- define: {}
  edit: {spec: {versions: [{<<: *v1, additionalPrinterColumns: [{name: A, type: string, jsonPath: "..a"}]}]}}
  differs: {name: column-paths, at: [/code, /body]}

conversion:
- {define: *object, edit: {spec: {conversion: {strategy: Magic}}}}
- {define: *object, edit: {spec: {conversion: {}}}}
- {define: *object, edit: {spec: {conversion: {strategy: Webhook}}}}
- {define: *object, edit: {spec: {conversion: {strategy: None, webhook: {clientConfig: {url: "https://127.0.0.1:1"}, conversionReviewVersions: [v1]}}}}}
- {define: *object, edit: {spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {url: "http://127.0.0.1:1"}, conversionReviewVersions: [v9, v9]}}}}}
- define: *object
  edit: {spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {service: {name: a, namespace: b, port: 0, path: x}}, conversionReviewVersions: [v1]}}}}

an empty conversion webhook:
- {define: *object, edit: {spec: {conversion: {strategy: None, webhook: {}}}}, only: [/code]}
- {post: $widgets, body: {metadata: {name: a}}, only: [/code]}

keywords that are refused:
- define:
    type: object
    properties:
      a: {$ref: elsewhere}
      b: {type: string, id: b, $schema: any}
      c: {type: array, items: [*text], additionalItems: false}
      d: {type: object, patternProperties: {a: *text}, definitions: {a: *text}, dependencies: {a: [b]}}
- define:
    type: object
    properties:
      a: {type: "null"}
      b: {type: text}
      c: {type: array, items: *text, uniqueItems: true}
      d: {type: object, properties: {a: *text}, additionalProperties: *text}
      e: {type: object, properties: {a: *text}, additionalProperties: false}
      f: {type: string, pattern: "("}
      g: {type: string, pattern: "(?=a)"}
- define: {type: object, x-kubernetes-preserve-unknown-fields: false}
- define: {type: object, properties: {a: {type: string, const: a}}}
  only: [/code, /warnings, /body/spec/versions]

schemas that are not structural:
- define:
    type: object
    properties:
      a: {}
      b: {type: array}
      c: {type: array, items: {}}
      d: {type: object, additionalProperties: {}}
      e: {type: string, anyOf: [{type: string}, {default: a}, {description: a}, {nullable: true}]}
      f: {type: object, not: {properties: {a: *text}}}
      g: {x-kubernetes-int-or-string: true, x-kubernetes-preserve-unknown-fields: true}
      h: {type: string, x-kubernetes-embedded-resource: true}
      i: {type: object, x-kubernetes-embedded-resource: true, properties: {kind: {type: integer}}}
      j: {type: object, allOf: [{x-kubernetes-validations: [{rule: "true"}]}]}
      ok: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, *text]}
- {define: {}, edit: {spec: {versions: [{<<: *v1, schema: {openAPIV3Schema: {type: string}}}]}}}
- {define: {}, edit: {spec: {versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, nullable: true, additionalProperties: *text}}}]}}}
- {define: {}, edit: {spec: {versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, anyOf: [{properties: {a: {minimum: 1}}}]}}}]}}}
- {define: {}, edit: {spec: {versions: [{<<: *v1, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, maxProperties: 9}}}]}}}
- {define: {}, edit: {spec: {versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {metadata: {type: object, properties: {labels: *object}}}}}}]}}}
- {define: {}, edit: {spec: {versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {kind: {type: string, default: A}}}}}]}}}

list and map types:
- define:
    type: object
    properties:
      a: {type: string, x-kubernetes-list-type: set, x-kubernetes-map-type: atomic}
      b: {type: array, items: *text, x-kubernetes-list-type: bag}
      c: {type: object, x-kubernetes-map-type: loose}
      d: {type: array, items: *object, x-kubernetes-list-type: set}
      e: {type: array, items: {type: string, nullable: true}, x-kubernetes-list-type: set}
      f: {type: array, items: *text, x-kubernetes-list-type: map}
      g: {type: array, items: *object, x-kubernetes-list-map-keys: [k]}
      h: {type: array, items: *object, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k]}
      i: {type: array, items: {type: object, properties: {k: {type: object, nullable: true}}}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k]}

defaults:
- define:
    type: object
    properties:
      a: {type: string, default: 1}
      b: {type: string, enum: [a], default: b}
      c: {type: object, default: {typo: 1}}
      d: {type: object, required: [a], properties: {a: *text}, default: {}}
      e: {type: array, items: {type: integer, maximum: 1}, default: [2]}
- define: {type: object, properties: {a: {type: integer, default: 1, x-kubernetes-validations: [{rule: self > 1}]}}}
