.leases: &leases /apis/coordination.k8s.io/v1/namespaces/$ns/leases
.lease: &lease /apis/coordination.k8s.io/v1/namespaces/$ns/leases/a

an election:
- put: *lease
  save: a
  body:
    metadata: {name: a}
    spec: {holderIdentity: one, leaseDurationSeconds: 15, leaseTransitions: 0, renewTime: "2001-01-01T02:00:00.000001+02:00"}
- {put: *lease, body: "${a}", edit: {spec: {holderIdentity: ""}}}
- {put: *lease, body: "${a}", edit: {spec: {holderIdentity: two}}}
- {put: *lease, body: {metadata: {name: a}}}
- {delete: *lease, only: [/code]}
- {put: *lease, body: "${a}"}
- {put: *lease, body: "${a}", edit: {metadata: {uid: null}}, only: [/code]}

validation:
- {post: *leases, body: {metadata: {name: a}, spec: {leaseDurationSeconds: 0, leaseTransitions: -1}}}
- {post: *leases, body: {metadata: {name: a}, spec: {leaseDurationSeconds: 3000000000}}}
- {post: *leases, body: {metadata: {name: a}, spec: {leaseDurationSeconds: 1.5}}}
- {post: *leases, body: {metadata: {name: a}, spec: {renewTime: "2001-01-01T00:00:00Z"}}}
- {post: *leases, body: {metadata: {name: a}}}
- {post: *leases, body: {metadata: {name: b}, spec: {strategy: OldestEmulationVersion, preferredHolder: one}}, only: [/code, /body/spec]}
