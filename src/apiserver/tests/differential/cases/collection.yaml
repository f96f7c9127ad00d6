.state: &state [/code, /body/metadata/deletionTimestamp, /body/metadata/finalizers, /body/metadata/ownerReferences]
.owner: &owner {post: $core/configmaps, body: {metadata: {name: owner}}, save: owner, only: [/code]}
.reference: &reference {apiVersion: v1, kind: ConfigMap, name: owner, uid: "${owner/metadata/uid}"}
.blocking: &blocking
  {apiVersion: v1, kind: ConfigMap, name: owner, uid: "${owner/metadata/uid}", blockOwnerDeletion: true}

in the background:
- *owner
- {post: $core/configmaps, body: {metadata: {name: other}}, save: other, only: [/code]}
- {post: $core/secrets, body: {metadata: {name: child, ownerReferences: [*reference]}}, save: child}
- post: $core/secrets
  only: [/code]
  body:
    metadata:
      name: grandchild
      ownerReferences: [{apiVersion: v1, kind: Secret, name: child, uid: "${child/metadata/uid}"}]
- post: $core/secrets
  only: [/code]
  body:
    metadata:
      name: shared
      ownerReferences: [*reference, {apiVersion: v1, kind: ConfigMap, name: other, uid: "${other/metadata/uid}"}]
- {delete: $core/configmaps/owner}
- {get: $core/secrets/grandchild, until: {/code: 404}}
- {get: $core/secrets/child}
- {get: $core/secrets/shared, until: {/body/metadata/ownerReferences/1: null}}

in the foreground:
- *owner
- post: $core/secrets
  body: {metadata: {name: blocking, finalizers: [example.test/hold], ownerReferences: [*blocking]}}
  only: [/code]
- post: $core/secrets
  body: {metadata: {name: loose, finalizers: [example.test/hold], ownerReferences: [*reference]}}
  only: [/code]
- pause: 2000
- {delete: "$core/configmaps/owner?propagationPolicy=Foreground"}
- {get: $core/secrets/blocking, until: {/body/metadata/deletionGracePeriodSeconds: 0}, only: *state}
- {get: $core/secrets/loose, until: {/body/metadata/deletionGracePeriodSeconds: 0}, only: *state}
- {get: $core/configmaps/owner, only: *state}
- {merge: $core/secrets/blocking, body: {metadata: {finalizers: null}}, only: [/code]}
- {get: $core/configmaps/owner, until: {/code: 404}}
- {get: $core/secrets/loose, only: *state}

leaving orphans:
- *owner
- {post: $core/secrets, body: {metadata: {name: child, ownerReferences: [*blocking]}}, only: [/code]}
# The real collector must have seen the child by then.
- pause: 10000
- {delete: "$core/configmaps/owner?propagationPolicy=Orphan"}
- {get: $core/configmaps/owner, until: {/code: 404}}
- {get: $core/secrets/child}

an owner that never was:
- *owner
- post: $core/secrets
  body: {metadata: {name: unserved, ownerReferences: [{apiVersion: example.test/v1, kind: Absent, name: a, uid: a}]}}
  only: [/code]
- post: $core/secrets
  body: {metadata: {name: namesake, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: b}]}}
  only: [/code]
- {get: $core/secrets/namesake, until: {/code: 404}}
- {get: $core/secrets/unserved, only: *state}
