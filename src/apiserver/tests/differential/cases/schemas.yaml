.text: &text {type: string}
.integer: &integer {type: integer}

types:
- define:
    type: object
    properties:
      text: *text
      whole: *integer
      small: {type: integer, format: int32}
      large: {type: integer, format: int64}
      real: {type: number}
      single: {type: number, format: float}
      flag: {type: boolean}
      list: {type: array, items: *integer}
      map: {type: object, additionalProperties: *integer}
      either: {x-kubernetes-int-or-string: true}
      any: {x-kubernetes-preserve-unknown-fields: true}
- widget: {text: "", whole: 2.0, small: 2147483647, large: 9223372036854775807, real: 1, flag: false, list: [], map: {}, either: 1%, any: [1, {a: null}]}
- widget: {text: 1, whole: "1", real: "1", flag: 0, list: {}, map: [], either: true}
- widget: {list: [1, a, null], map: {a: b}, either: 1.5}
- widget: {whole: 1.5}
- widget: {small: 2147483648}
- widget: {single: 1.0e+39}
- widget: {whole: 1.0e+30}
- widget: text

bounds:
- define:
    type: object
    properties:
      closed: {type: integer, minimum: 1, maximum: 3}
      open: {type: number, minimum: 1, maximum: 3, exclusiveMinimum: true, exclusiveMaximum: true}
      even: {type: integer, multipleOf: 2}
      tenths: {type: number, multipleOf: 0.1}
      text: {type: string, minLength: 2, maxLength: 3, pattern: '^\pL+$'}
      digits: {type: string, pattern: '^\d+\z'}
      quoted: {type: string, pattern: '^\Qa.b\E$'}
      list: {type: array, items: *integer, minItems: 1, maxItems: 2}
      map: {type: object, additionalProperties: *integer, minProperties: 1, maxProperties: 2}
      choice: {type: string, enum: [a, b]}
      level: {type: number, enum: [1, 2.5]}
      pair: {type: object, required: [a, b], properties: {a: *text, b: *text}}
- widget: {closed: 1, open: 1.5, even: -2, tenths: 0.3, text: ééé, digits: "12", quoted: a.b, list: [1], map: {a: 1}, choice: a, level: 1.0, pair: {a: "", b: ""}}
- widget: {closed: 0, open: 1, even: 1, tenths: 0.35, text: é, digits: ١٢, quoted: aab, list: [], map: {}, choice: "", level: 2, pair: {}}
- widget: {closed: 4, open: 3, text: "1234", list: [1, 2, 3], map: {a: 1, b: 2, c: 3}, pair: {a: null, b: ""}}

logic:
- define:
    type: object
    properties:
      all: {type: integer, allOf: [{minimum: 1}, {maximum: 2}]}
      any: {type: integer, anyOf: [{minimum: 5}, {maximum: 2}]}
      one: {type: object, properties: {a: *text, b: *text}, oneOf: [{required: [a]}, {required: [b]}]}
      not: {type: string, not: {enum: [a]}}
- widget: {all: 2, any: 2, one: {b: ""}, not: b}
- widget: {all: 3}
- widget: {any: 3}
- widget: {one: {}}
- widget: {one: {a: "", b: ""}}
- widget: {not: a}

nulls, defaults and pruning:
- define:
    type: object
    default: {}
    properties:
      plain: *text
      nullable: {type: string, nullable: true}
      defaulted: {type: string, default: a}
      both: {type: string, nullable: true, default: a}
      outer: {type: object, default: {}, properties: {inner: {type: integer, default: 1}}}
      list: {type: array, items: {type: object, default: {}, properties: {a: {type: integer, default: 1}}}}
      map: {type: object, additionalProperties: {type: string, default: a}}
      bare: {type: object}
      open: {type: object, additionalProperties: true}
      shut: {type: object, additionalProperties: false}
      kept: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: object}}}
- widget: null
- widget: {plain: null, nullable: null, defaulted: null, both: null, list: [null, {a: null}], map: {k: null}}
- widget: {typo: 1, bare: {typo: 1}, list: [{typo: 1}], kept: {other: {deep: null}, known: {typo: 1}}}
- widget: {open: {a: 1, b: null, c: {deep: 1}}}
- widget: {shut: {a: 1}}

sets and map lists:
- define:
    type: object
    properties:
      set: {type: array, items: *text, x-kubernetes-list-type: set}
      lists: {type: array, items: {type: array, items: *integer}, x-kubernetes-list-type: set}
      keyed:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [a, b]
        items: {type: object, required: [a], properties: {a: *text, b: {type: integer, default: 1}, c: *text}}
- widget: {set: [a, b], lists: [[1, 2], [2, 1]], keyed: [{a: x}, {a: x, b: 2}]}
- widget: {set: [a, b, a, a, b], lists: [[1], [1]], keyed: [{a: x}, {a: x, b: 1, c: other}]}

embedded resources:
- define:
    type: object
    properties:
      any: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
      typed: {type: object, x-kubernetes-embedded-resource: true, properties: {size: *integer}}
- widget: {any: {apiVersion: v1, kind: A, other: 1}, typed: {apiVersion: a/v1, kind: B, metadata: {name: B, typo: 1, labels: {}}}}
- widget: {typed: {apiVersion: v1, kind: B, typo: 1}}
- widget: {any: {}}
- widget: {any: {apiVersion: a/b/c, kind: a_b}}
- widget: {any: {apiVersion: "", kind: ""}}
- widget: {any: {apiVersion: v1, kind: A, metadata: {name: a/b, namespace: A, labels: {"-": ""}}}}

what has not changed is let through:
- define:
    type: object
    properties:
      size: *integer
      other: *text
      list: {type: array, items: *integer}
      set: {type: array, items: *text}
      keyed:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [k]
        items: {type: object, required: [k], properties: {k: *text, size: *integer}}
- {post: $widgets, body: {metadata: {name: w}, spec: {size: 9, list: [9], set: [a, a], keyed: [{k: a, size: 9}]}}, only: [/code]}
- jsonpatch: $crds/widgets.$group
  body:
  - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/size/maximum, value: 1}
  - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/size/x-kubernetes-validations, value: [{rule: self < 2}]}
  - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/list/items/maximum, value: 1}
  - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/set/x-kubernetes-list-type, value: set}
  - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/keyed/items/properties/size/maximum, value: 1}
  only: [/code]
- {merge: $widgets/w, body: {spec: {other: a}}, only: &verdict [/code, /body/details/causes, /warnings]}
- {merge: $widgets/w, body: {spec: {keyed: [{k: b}, {k: a, size: 9}], set: [b, b]}}, only: *verdict}
- {merge: $widgets/w, body: {spec: {size: 8, list: [9, 1], keyed: [{k: a, size: 8}]}}, only: *verdict}
- {merge: $widgets/w/status, body: {status: {phase: Ready}}, only: *verdict}
