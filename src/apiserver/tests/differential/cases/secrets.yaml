.content: &content [/code, /body/details/causes, /body/data, /body/type, /warnings]

data and stringData:
- {post: $core/secrets, body: {metadata: {name: a}, data: {k: MQ==, l: MQ==}, stringData: {k: "2"}}}
- {merge: $core/secrets/a, body: {stringData: {m: ""}}}
- {merge: $core/secrets/a, body: {type: example.test/other}}
- {apply: "$core/secrets/b?fieldManager=one", body: {apiVersion: v1, kind: Secret, stringData: {k: v}}}
- apply: $core/secrets/b?fieldManager=one
  body: {apiVersion: v1, kind: Secret, metadata: {name: b}, stringData: {k: v}}
- {apply: "$core/secrets/b?fieldManager=one", body: {apiVersion: v1, kind: Secret, stringData: {l: v}}}
- {post: $core/secrets, body: {metadata: {name: c}, data: {k: not base64}}}
- {post: $core/secrets, body: {metadata: {name: c}, data: {k: MQ}}}
- {post: $core/secrets, body: {metadata: {name: c}, stringData: {k: 1}}}
- {post: $core/secrets, body: {metadata: {name: c}, data: {a/b: "", ..c: "", .: ""}}}
- {post: $core/secrets, body: {metadata: {name: c}, data: {k: "MTIz\nNDU2", l: null}, type: ""}, only: *content}
- {merge: $core/secrets/a, body: {data: {k: not base64}}}

immutable:
- {post: $core/secrets, body: {metadata: {name: a}, immutable: true, data: {k: MQ==}}}
- {merge: $core/secrets/a, body: {data: {k: Mg==}, immutable: false}}
- {merge: $core/secrets/a, body: {immutable: null}}
- {merge: $core/secrets/a, body: {metadata: {labels: {k: v}}, stringData: {k: "1"}}, only: *content}
- {post: $core/configmaps, body: {metadata: {name: a}, immutable: true, data: {k: v}}}
- {merge: $core/configmaps/a, body: {data: null, binaryData: {l: MQ==}}}
- {post: $core/configmaps, body: {metadata: {name: b}, immutable: false}}

types of Secret:
- {post: $core/secrets, body: {metadata: {name: a}, type: kubernetes.io/tls}}
- {post: $core/secrets, body: {metadata: {name: a}, type: kubernetes.io/basic-auth}}
- {post: $core/secrets, body: {metadata: {name: a}, type: kubernetes.io/ssh-auth, data: {ssh-privatekey: ""}}}
- {post: $core/secrets, body: {metadata: {name: a}, type: kubernetes.io/service-account-token}}
- {post: $core/secrets, body: {metadata: {name: a}, type: kubernetes.io/dockercfg}}
- {post: $core/secrets, body: {metadata: {name: a}, type: kubernetes.io/dockercfg, stringData: {.dockercfg: "[]"}}}
- post: $core/secrets
  body: {metadata: {name: a}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: text}}
- post: $core/secrets
  body: {metadata: {name: b}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "{}"}}
  only: *content
- {post: $core/secrets, body: {metadata: {name: c}, type: kubernetes.io/basic-auth, data: {password: ""}}, only: *content}
- post: $core/secrets
  body: {metadata: {name: d, annotations: {kubernetes.io/service-account.name: a}}, type: kubernetes.io/service-account-token}
  only: *content
- post: $core/secrets
  body: {metadata: {name: e}, type: kubernetes.io/tls, data: {tls.crt: "", tls.key: ""}}
  only: *content
  differs: {name: advice, at: [/warnings]}

ConfigMaps:
- {post: $core/configmaps, body: {metadata: {name: a}, data: {k: v}, binaryData: {l: "MTIz\nNDU2"}}}
- {post: $core/configmaps, body: {metadata: {name: b}, data: {k: v}, binaryData: {k: MQ==}}}
- {post: $core/configmaps, body: {metadata: {name: b}, data: {"a b": v}, binaryData: {"c d": ""}}}
- {post: $core/configmaps, body: {metadata: {name: b}, binaryData: {k: not base64}}}
- {post: $core/configmaps, body: {metadata: {name: b}, data: {k: 1}}}
- {post: $core/configmaps, body: {metadata: {name: b}, data: [k]}}
- {merge: $core/configmaps/a, body: {data: {k: 1}}}
- {strategic: $core/configmaps/a, body: {data: {k: 1}}}
- {merge: $core/configmaps/a, body: {data: {k: null}}}
