status is written only through its subresource:
- define: {type: object, properties: {size: {type: integer}}}
- {post: $widgets, body: {metadata: {name: a}, spec: {size: 1}, status: {phase: Early}}, save: a}
- {watch: "$widgets?resourceVersion=${a/metadata/resourceVersion}", save: w}
- {put: $widgets/a/status, body: "${a}", edit: {spec: {size: 2}, status: {phase: Ready}}, save: a}
- {put: $widgets/a, body: "${a}", edit: {spec: {size: 3}, status: {phase: Late}}}
- {events: w, count: 2, only: [/body/*/type, /body/*/object/metadata/resourceVersion]}
- {merge: $widgets/a/status, body: {status: null}}
- {put: $widgets/a/status, body: "${a}"}
- {get: $widgets/a/status, only: [/code, /body/spec]}
- {get: $widgets/b/status}
- {apply: "$widgets/b/status?fieldManager=one", body: {status: {phase: Ready}}}
- {delete: $widgets/a/status}
- {get: $widgets/a/scale}

scale:
- define: {}
  edit:
    spec:
      versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec: {type: object, properties: {count: {type: integer, maximum: 10}}}
              status: {type: object, properties: {count: {type: integer}, selector: {type: string}}}
        subresources:
          status: {}
          scale:
            specReplicasPath: .spec.count
            statusReplicasPath: .status.count
            labelSelectorPath: .status.selector
- {post: $widgets, body: {metadata: {name: a, labels: {k: v}}, spec: {count: 1}}, only: [/code]}
- {get: $widgets/a/scale, save: first}
- {merge: $widgets/a/status, body: {status: {count: 1, selector: k=v}}, only: [/code]}
- {put: $widgets/a/scale, body: "${first}", edit: {spec: {replicas: 2}}}
- {put: $widgets/a/scale, body: "${first}", edit: {metadata: {resourceVersion: null}, spec: {replicas: 2}}}
- {merge: "$widgets/a/scale?fieldManager=scaler", body: {spec: {replicas: 3}, status: {replicas: 9}}}
- {get: $widgets/a, differs: {name: scale-ownership, at: [/body/metadata/managedFields/0/time]}}
- {merge: $widgets/a/scale, body: {spec: {replicas: 11}}}
- {merge: $widgets/a/scale, body: {spec: {replicas: -1}}}
- {merge: $widgets/a/scale, body: {spec: {replicas: many}}, only: [/code]}
- {merge: "$widgets/a/scale?dryRun=All", body: {spec: {replicas: 4}}}
- {jsonpatch: $widgets/a/scale, body: [{op: replace, path: /spec/replicas, value: 0}]}
- {get: $widgets/a, only: [/body/spec, /body/metadata/generation]}
- apply: $widgets/a/scale?fieldManager=applier&force=true&dryRun=All
  body: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: a}, spec: {replicas: 5}}
  only: [/code]
  differs: {name: scale-faults, at: [/code]}
- {merge: $widgets/a, body: {spec: {count: -1}}}
- {merge: $widgets/a/status, body: {status: {count: -1}}}
- {get: $widgets/a/scale, accept: "application/json;as=Table;v=v1;g=meta.k8s.io,application/json", only: [/code, /body/kind],
   differs: {name: scale-table, at: [/body/kind]}}
- {put: $widgets/a/scale, type: protobuf, body: {apiVersion: autoscaling/v1, kind: Scale, "1": {"1": a}, "2": {"1": 6}}}
- {post: $widgets, body: {metadata: {name: b}}, only: [/code]}
- {get: $widgets/b/scale, only: [/code], differs: {name: scale-faults, at: [/code]}}
- {merge: $widgets/b/scale, body: {}}
- {merge: $widgets/b/scale, body: {spec: {replicas: 1}}}
- {get: $widgets/c/scale}
