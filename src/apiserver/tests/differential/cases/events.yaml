.new: &new
  metadata: {name: a}
  regarding: {apiVersion: v1, kind: Secret, name: one, namespace: $ns}
  eventTime: "2001-01-01T00:00:00.000001Z"
  reportingController: example.test/tester
  reportingInstance: first
  action: Look
  reason: Seen
  type: Normal
  note: It happened.
.events: &events /apis/events.k8s.io/v1/namespaces/$ns/events
.event: &event /apis/events.k8s.io/v1/namespaces/$ns/events/a
.names: &names [/code, /body/items/*/metadata/name]

the core API:
- post: $core/events
  body:
    metadata: {name: "a:B"}
    involvedObject: {kind: Secret, name: one, namespace: $ns}
    source: {component: tester}
    reason: Seen
    message: It happened.
    count: 1
    firstTimestamp: "2001-01-01T02:00:00.5+02:00"
    lastTimestamp: null
- {strategic: "$core/events/a:B", body: {count: 2, message: Again., lastTimestamp: "2001-01-02T00:00:00Z"}}
- {get: "/apis/events.k8s.io/v1/namespaces/$ns/events/a:B"}
- {get: "$core/events?fieldSelector=involvedObject.name=one,source=tester,reason=Seen", only: *names}
- {get: "/apis/events.k8s.io/v1/namespaces/$ns/events?fieldSelector=regarding.kind=Secret", only: *names}
- {post: $core/events, body: {metadata: {name: b}, involvedObject: {namespace: other}}}
- {post: $core/events, body: {metadata: {name: b}}}
- {post: $core/events, body: {metadata: {name: b}, involvedObject: {namespace: $ns}, firstTimestamp: yesterday}}
- {post: $core/events, body: {metadata: {name: b}, involvedObject: {namespace: $ns}, eventTime: "2001-01-01T00:00:00.000000Z"}}
- {put: $core/events/c, body: {metadata: {name: c}, involvedObject: {namespace: $ns}, count: 0, reason: ""}}

the newer API:
- {post: *events, body: *new}
- {get: $core/events/a}
- {get: "$core/events?fieldSelector=source=example.test/tester", only: *names}
- {strategic: *event, body: {series: {count: 2, lastObservedTime: "2001-01-02T00:00:00.000000Z"}}}
- {merge: *event, body: {series: {count: 1, lastObservedTime: null}}}
- {merge: *event, body: {note: Other., reason: Other, action: Other, type: Warning, regarding: {name: two}}}
- {merge: *event, body: {eventTime: "2001-01-03T00:00:00.000000Z", reportingController: other, reportingInstance: other}}
- {merge: *event, body: {deprecatedCount: 1, deprecatedSource: {host: a}, related: {name: a}}}
- {merge: *event, body: {deprecatedFirstTimestamp: "2001-01-03T00:00:00Z", deprecatedLastTimestamp: "2001-01-03T00:00:00Z"}}

what the newer API requires:
- {post: *events, body: {metadata: {name: a}}}
- {post: *events, body: *new, edit: {metadata: {name: "a:B"}}}
- {post: *events, body: *new, edit: {type: Odd, action: null, reason: null}}
- {post: *events, body: *new, edit: {reportingController: "bad name", reportingInstance: null}}
- {post: *events, body: *new, edit: {eventTime: "2001-01-01T00:00:00Z"}}
- {post: *events, body: *new, edit: {series: {count: 1}}}
- {post: *events, body: *new, edit: {regarding: {namespace: null}}}
- {post: *events, body: *new, edit: {regarding: {namespace: other}}, only: [/code]}
- post: *events
  body: *new
  edit:
    metadata: {name: b}
    deprecatedCount: 1
    deprecatedSource: {host: a}
    deprecatedFirstTimestamp: "2001-01-01T00:00:00Z"
    deprecatedLastTimestamp: "2001-01-01T00:00:00Z"

lengths:
- post: *events
  body: *new
  edit:
    action: &long aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    reason: *long
    reportingInstance: *long
