status is written only through its subresource:
- define: {type: object, properties: {size: {type: integer}}}
- {post: $widgets, body: {metadata: {name: a}, spec: {size: 1}, status: {phase: Early}}, save: a}
- {watch: "$widgets?resourceVersion=${a/metadata/resourceVersion}", save: w}
- {put: $widgets/a/status, body: "${a}", edit: {spec: {size: 2}, status: {phase: Ready}}, save: a}
- {put: $widgets/a, body: "${a}", edit: {spec: {size: 3}, status: {phase: Late}}}
- {events: w, count: 2, only: [/body/*/type, /body/*/object/metadata/resourceVersion]}
