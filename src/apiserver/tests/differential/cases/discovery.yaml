.aggregated: &aggregated application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList
.schema: &schema {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
.hash: &hash {name: storage-version-hash, at: [/body/resources/*/storageVersionHash]}

health and version:
- {get: /healthz}
- {get: /livez}
- {get: /readyz}
- {get: /readyz/ping}
- {get: /livez/etcd}
- {get: /healthz/absent, only: [/code]}
- get: /version
  only: [/code, /body/major, /body/minor, /body/emulationMajor, /body/emulationMinor]
- {get: /version/, only: [/code, /body/minor]}

the built-in groups:
- {get: /api, only: [/code, /body/kind, /body/versions]}
- {get: /apis, only: [/code, /body/kind, /body/apiVersion]}
- {get: /apis/coordination.k8s.io}
- {get: /apis/coordination.k8s.io/v1, differs: *hash}
- {get: /apis/events.k8s.io/v1, differs: *hash}
- {get: /apis/apiextensions.k8s.io/v1, differs: *hash}
- get: /api/v1
  only:
  - /body/resources/name=namespaces
  - /body/resources/name=namespaces~1finalize
  - /body/resources/name=namespaces~1status
  - /body/resources/name=secrets
  - /body/resources/name=configmaps
  - /body/resources/name=events
  differs: *hash
- {get: /apis, only: [/body/groups/name=events.k8s.io]}
- get: /api
  accept: *aggregated
  only: [/body/items/*/versions/*/resources/resource=namespaces, /body/items/*/versions/*/resources/resource=secrets]
  differs:
    name: discovery-kinds
    at: [/body/items/0/versions/0/resources/*/responseKind, /body/items/0/versions/0/resources/*/subresources/*/responseKind]
- {get: /api/v1, only: [/code, /body/kind, /body/groupVersion]}
- {get: /apis, accept: *aggregated, only: [/code, /body/kind, /body/apiVersion]}
- {get: /api, accept: *aggregated, only: [/code, /body/items/*/metadata, /body/items/*/versions/*/version]}

a group of custom kinds:
- define: {type: object}
  edit:
    spec:
      names: {shortNames: [wd], categories: [toys]}
      versions:
      - {name: v1alpha1, served: true, storage: false, schema: *schema}
      - {name: other, served: true, storage: false, schema: *schema}
      - {name: another, served: true, storage: false, schema: *schema}
      - {name: v2beta1, served: true, storage: false, schema: *schema}
      - {name: v3, served: false, storage: false, schema: *schema}
      - name: v1
        served: true
        storage: true
        schema: *schema
        subresources:
          status: {}
          scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
- {get: /apis/$group, until: {/code: 200}}
- {get: /apis/$group/v1, differs: *hash}
- {get: /apis/$group/v1alpha1, differs: *hash}
- {get: /apis, accept: *aggregated, only: [/body/items/metadata.name=$group]}
- {get: /apis/$group/v3, only: [/code]}
- {get: /apis/$group/v3/widgets, only: [/code]}

OpenAPI of a custom kind:
- define:
    type: object
    description: What is wanted.
    required: [size]
    properties:
      size: {type: integer, maximum: 5, default: 1}
      tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
- get: /openapi/v3/apis/$group/v1
  until: {/code: 200}
  only:
  - /body/openapi
  - /body/components/schemas/test.example.$ns.v1.Widget/properties/spec
  - /body/components/schemas/test.example.$ns.v1.Widget/x-kubernetes-group-version-kind
  - /body/paths/~1apis~1$group~1v1~1namespaces~1{namespace}~1widgets/post/x-kubernetes-action
  - /body/paths/~1apis~1$group~1v1~1namespaces~1{namespace}~1widgets~1{name}/patch/x-kubernetes-group-version-kind
  - /body/paths/~1apis~1$group~1v1~1namespaces~1{namespace}~1widgets~1{name}/patch/parameters/name=fieldValidation/in
- {get: /openapi/v3/apis/$group/v2, only: [/code]}

paths that name nothing:
- {get: /apis/absent.example.test, only: [/code]}
- {get: /apis/absent.example.test/v1, only: [/code]}
- {get: /api/v2, only: [/code]}
- {get: /api/v1/absent}
- {get: $core/configmaps/a/absent, only: [/code, /body/reason]}
- {get: /api/v1/configmaps/a, only: [/code]}
- {get: $core/namespaces, only: [/code]}
- {get: /absent, only: [/code]}

methods that a path does not take:
- {post: $core/configmaps/a, body: {}}
- {put: $core/configmaps, body: {}}
- {merge: $core/configmaps, body: {}}
- {post: /api/v1/configmaps, body: {metadata: {name: a, namespace: $ns}}}
- {delete: "/api/v1/configmaps?labelSelector=absent&dryRun=All"}
- {delete: "/api/v1/namespaces?labelSelector=absent&dryRun=All"}
- {post: /apis/coordination.k8s.io/v1, body: {}, only: [/code]}

types of response:
- {post: $core/configmaps, body: {metadata: {name: a}, data: {k: v}}, only: [/code]}
- {get: $core/configmaps/a, accept: text/html}
- {get: $core/configmaps/a, accept: "text/html, */*", only: [/code, /body/data]}
- {get: $core/configmaps/a, accept: "application/json;as=Absent;g=meta.k8s.io;v=v1"}
- get: $core/configmaps/a
  accept: application/yaml
  only: [/code]
  differs: {name: json-only, at: [/code]}
- {get: $core/configmaps/a, accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}
- {get: $core/configmaps, accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
- {get: $core/configmaps, accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}
- {get: $core/configmaps/a, accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
- merge: $core/configmaps/a
  body: {data: {k: w}}
  accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1
- {get: "$core/configmaps/a?pretty=true&timeout=5s", only: [/code]}
