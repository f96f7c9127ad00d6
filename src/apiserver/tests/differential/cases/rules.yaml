.text: &text {type: string, maxLength: 20}
.integer: &integer {type: integer}
.words: &words {type: array, maxItems: 9, items: *text}
.verdict: &verdict [/code, /body/details/causes, /warnings]
# It ends a list of rules that hold, and shows that they were tried.
.last: &last {rule: "false", reason: FieldValueForbidden}

the language:
- define:
    type: object
    x-kubernetes-validations:
    - rule: "1 + 2 * 3 == 7 && 7 / 2 == 3 && -7 % 4 == -3 && 1u + 0x1u == 2u && 1.5e1 / 2.0 == 7.5"
    - rule: "1 < 1.5 && 2u > 1 && 'a' < 'b' && b'a' <= b'b' && false < true && dyn(1) == 1.0"
    - rule: "!!true && --1 == 1 && (true ? 1 : 2) == 1 && -9223372036854775808 < 0"
    - rule: "(1 / 0 == 0 || true) && !(1 / 0 == 0 && false)"
    - rule: '''\x41\101\u0041'' == "AAA" && r''\n''.size() == 2 && """a"b""".size() == 3 && size(b''\xff'') == 1'
    - rule: "[1, 2] + [3] == [1, 2, 3] && 2 in [1, 2] && 'a' in {'a': 1} && {'a': 1}['a'] == 1 && {1: 2} != {1: 3}"
    - rule: "[1, 2].all(x, x > 0) && [1, 2].exists(x, x > 1) && [1, 2].exists_one(x, x > 1) && {'a': 1}.all(k, k == 'a')"
    - rule: "[1, 2].map(x, x * 2) == [2, 4] && [1, 2].map(x, x > 1, x * 2) == [4] && [1, 2].filter(x, x > 1) == [2]"
    - rule: "[5, 6].all(i, v, i + 5 == v) && {'a': 1}.exists(k, v, v == 1) && [5].transformList(i, v, i + v) == [5]"
    - rule: "{'a': 1}.transformMap(k, v, v + 1) == {'a': 2} && {'a': 1}.transformMapEntry(k, v, {v: k}) == {1: 'a'}"
    - rule: "int('12') == 12 && int(-1.9) == -1 && uint(1) == 1u && double('1.5') == 1.5 && bool('true') && bytes('a') == b'a'"
    - rule: "string(1) == '1' && string(1.5) == '1.5' && string(true) == 'true' && string(b'a') == 'a' && string(2u) == '2'"
    - rule: "type(1) == int && type('') == string && type([]) == list && type(null) == null_type && type(int) == type"
    - rule: "type(duration('1s')) == google.protobuf.Duration && type(timestamp(0)) == google.protobuf.Timestamp"
    - rule: "optional.of(1).hasValue() && optional.none().orValue(2) == 2 && !optional.ofNonZeroValue('').hasValue()"
    - rule: "{'a': 1}.?b.or(optional.of(3)).value() == 3 && [1][?4].orValue(0) == 0 && [?optional.none(), ?optional.of(1)] == [1]"
    - rule: "optional.unwrap([optional.of(1), optional.none()]) == [1] && [optional.of(1)].unwrapOpt() == [1]"
    - rule: "optional.of(1).optMap(x, x + 1) == optional.of(2) && optional.of(1).optFlatMap(x, [1][?x]) == optional.none()"
    - *last
- widget: {}

strings and lists:
- define:
    type: object
    properties: {words: *words}
    x-kubernetes-validations:
    - rule: "size('é') == 1 && 'abc'.contains('b') && 'abc'.startsWith('a') && 'abc'.endsWith('c') && 'abc'.matches('b')"
    - rule: "'éa'.charAt(1) == 'a' && 'éaa'.indexOf('a') == 1 && 'éaa'.lastIndexOf('a') == 2 && 'aba'.indexOf('a', 1) == 2"
    - rule: "'Éa'.upperAscii() == 'ÉA' && 'ÉA'.lowerAscii() == 'Éa' && ' a '.trim() == 'a' && 'éabc'.substring(1, 3) == 'ab'"
    - rule: "'a,b,c'.split(',', 2) == ['a', 'b,c'] && 'ab'.split('') == ['a', 'b'] && 'aaa'.replace('a', 'b', 2) == 'bba'"
    - rule: "self.words.join('-') == 'a-b' && self.words.join() == 'ab' && strings.quote('a') == '\"a\"'"
    - rule: "'%s %d %.2f %x %%'.format(['a', 1, 1.5, 255]) == 'a 1 1.50 ff %'"
    - rule: "'%s %s'.format([[1, 2], true]) == '[1, 2] true'"
    - rule: "'a1b22'.find('[0-9]+') == '1' && 'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'a1b2'.findAll('[0-9]', 1) == ['1']"
    - rule: "[1, 2].isSorted() && [1, 2].sum() == 3 && [2, 1].min() == 1 && self.words.max() == 'b' && [1.5].sum() == 1.5"
    - rule: "[1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2 && [1].indexOf(3) == -1"
    - rule: "sets.contains([1, 2], [1]) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], [2])"
    - rule: "[1, 2].first().value() == 1 && [1, 2].last().value() == 2"
    - *last
- widget: {words: [a, b]}

functions that Kubernetes does not offer:
- define:
    type: object
    x-kubernetes-validations:
    - rule: "[1, 2, 3].slice(1, 2) == [2]"
    - rule: "[[1], [2]].flatten() == [1, 2]"
    - rule: "[2, 1].sort() == [1, 2]"
    - rule: "[1, 2].sortBy(x, -x) == [2, 1]"
    - rule: "[1, 1].distinct() == [1]"
    - rule: "[1, 2].reverse() == [2, 1]"
    - rule: "lists.range(2) == [0, 1]"
    - rule: "'ab'.reverse() == 'ba'"
    - rule: "cel.bind(x, 1, x == 1)"
    - rule: "math.abs(-1) == 1"
    - rule: "base64.encode(b'a') == 'YQ=='"
    - rule: "quantity('1').sign() == 1"

times:
- define:
    type: object
    x-kubernetes-validations:
    - rule: "duration('1h30m') == duration('90m') && duration('90m').getHours() == 1 && duration('1.5s').getSeconds() == 1"
    - rule: "duration('90m').getMinutes() == 90 && string(duration('90m')) == '5400s' && duration('1s') + duration('1s') > duration('1s')"
    - rule: "timestamp('2001-02-03T04:05:06+01:00').getHours() == 3 && timestamp('2001-02-03T04:05:06Z').getMonth() == 1"
    - rule: "timestamp('2001-02-03T04:05:06Z').getDayOfWeek() == 6 && timestamp('2001-02-03T04:05:06Z').getDayOfYear() == 33"
    - rule: "timestamp('2001-02-03T04:05:06Z').getDate() == 3 && timestamp('2001-02-03T04:05:06Z').getDayOfMonth() == 2"
    - rule: "timestamp('2001-01-02T00:00:00Z') - timestamp('2001-01-01T00:00:00Z') == duration('24h')"
    - rule: "string(timestamp('2001-01-01T00:00:00Z') + duration('1s')) == '2001-01-01T00:00:01Z' && int(timestamp(5)) == 5"
    - *last
- widget: {}

a time zone:
- define: {type: object, x-kubernetes-validations: [{rule: "timestamp('2001-01-01T00:00:00Z').getHours('+01:00') == 1"}]}
  differs: {name: cel-time-zones, at: [/code, /body]}

the libraries of Kubernetes:
- define:
    type: object
    x-kubernetes-validations:
    - rule: "isURL('https://a.test') && !isURL('a.test') && url('https://a.test:8/x').getScheme() == 'https'"
    - rule: "url('https://[::1]:8/').getHost() == '[::1]:8' && url('https://[::1]:8/').getHostname() == '::1' && url('https://a.test:443').getPort() == '443'"
    - rule: "url('https://a.test/a b').getEscapedPath() == '/a%20b' && url('/?k=1&k=2').getQuery() == {'k': ['1', '2']}"
    - rule: "url('http://u@localhost').getScheme() == 'http' && url('http://u@a.test').getEscapedPath() == '' && url('/a#b').getHost() == ''"
    - rule: "type(ip('::1')) == net.IP && sign(quantity('-1')) == -1"
    - rule: "isIP('::1') && !isIP('192.0.2.01') && !isIP('::ffff:192.0.2.1') && ip('192.0.2.1').family() == 4 && ip('::1').isLoopback()"
    - rule: "ip('0.0.0.0').isUnspecified() && ip('fe80::1').isLinkLocalUnicast() && ip('ff02::1').isLinkLocalMulticast() && ip('192.0.2.1').isGlobalUnicast()"
    - rule: "ip.isCanonical('2001:db8::1') && !ip.isCanonical('2001:DB8::1') && string(ip('::1')) == '::1' && ip('::1') == ip('0::1')"
    - rule: "isCIDR('192.0.2.1/24') && cidr('192.0.2.0/24').containsIP('192.0.2.9') && cidr('192.0.2.0/24').containsCIDR(cidr('192.0.2.0/25'))"
    - rule: "cidr('192.0.2.1/24').masked() == cidr('192.0.2.0/24') && cidr('192.0.2.1/24').prefixLength() == 24 && cidr('192.0.2.1/24').ip() == ip('192.0.2.1')"
    - rule: "isQuantity('1Gi') && !isQuantity('1GB') && quantity('1Ki').asInteger() == 1024 && quantity('1000m') == quantity('1') && !quantity('1m').isInteger()"
    - rule: "quantity('1G').isLessThan(quantity('1Gi')) && quantity('1').add(1).sub(quantity('500m')).asApproximateFloat() == 1.5 && quantity('1k').compareTo(quantity('1e3')) == 0"
    - rule: "isSemver('1.2.3') && !isSemver('v1.2') && isSemver('v1.2', true) && semver('1.2.3').minor() == 2 && semver('1.0.0').isGreaterThan(semver('1.0.0-rc.1'))"
    - rule: "!format.dns1123Label().validate('a').hasValue() && format.dns1123Label().validate('A').hasValue() && !format.named('none').hasValue()"
    - rule: "format.named('uuid').value().validate('a').hasValue() && !format.qualifiedName().validate('a.b/C').hasValue()"
    - *last
- widget: {}

values have the types of their schemas:
- define:
    type: object
    properties:
      real: {type: number}
      either: {x-kubernetes-int-or-string: true}
      data: {type: string, format: byte}
      day: {type: string, format: date}
      instant: {type: string, format: date-time}
      span: {type: string, format: duration}
      none: {type: string, nullable: true}
      namespace: *text
      a-b.c/d__e: *text
      map: {type: object, maxProperties: 9, additionalProperties: *integer}
      set: {<<: *words, x-kubernetes-list-type: set}
      inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
    x-kubernetes-validations:
    - rule: "self.real / 2.0 == 0.5 && type(self.either) == string && self.data == b'a'"
    - rule: "self.day < self.instant && self.span == duration('48h')"
    - rule: "!has(self.none) && self.?none.orValue('a') == 'a'"
    - rule: "self.__namespace__ == 'a' && self.namespace == 'a' && self.a__dash__b__dot__c__slash__d__underscores__e == 'a'"
    - rule: "self.map.k == 1 && self.map['a-b'] == 2 && !has(self.map.other) && size(self.map) == 2"
    - rule: "self.set == ['b', 'a'] && size(self.set + ['a', 'c']) == 3"
    - rule: "self.inner.kind == 'A' && self.inner.metadata.name == 'a'"
    - *last
- widget:
    real: 1
    either: 1%
    data: YQ==
    day: "2001-01-01"
    instant: "2001-01-01T00:00:01Z"
    span: 2 days
    none: null
    namespace: a
    a-b.c/d__e: a
    map: {k: 1, a-b: 2}
    set: [a, b]
    inner: {apiVersion: v1, kind: A, metadata: {name: a}}

rules that break down:
- define:
    type: object
    properties:
      missing: {type: object, properties: {a: *integer}, x-kubernetes-validations: [{rule: self.a == 1}]}
      divisor: {type: integer, x-kubernetes-validations: [{rule: 1 / self == 1 / self}]}
      huge: {type: integer, x-kubernetes-validations: [{rule: self + 1 == self + 1}]}
      negative: {type: integer, x-kubernetes-validations: [{rule: uint(self) == uint(self)}]}
      vast: {type: number, x-kubernetes-validations: [{rule: int(self) == int(self)}]}
      list: {<<: *words, x-kubernetes-validations: [{rule: "self[1] == self[1]"}]}
      number: {<<: *text, x-kubernetes-validations: [{rule: int(self) == int(self)}]}
      short: {<<: *text, x-kubernetes-validations: [{rule: self.substring(5) == self.substring(5)}]}
      pattern: {<<: *text, x-kubernetes-validations: [{rule: "'a'.matches(self) == 'a'.matches(self)"}]}
      either: {x-kubernetes-int-or-string: true, x-kubernetes-validations: [{rule: self > 1 || self <= 1}]}
- widget: {missing: {}, divisor: 0, huge: 9223372036854775807, negative: -1, vast: 1.0e+30, list: [a], number: a, short: a, pattern: (, either: a}
  says: ["no such key: a evaluating rule: self.a == 1", division by zero, "index out of bounds: 1", no such overload]
- {widget: {divisor: a}, says: [some validation rules were not checked]}

messages, reasons and paths:
- define:
    type: object
    properties:
      size: *integer
      name: *text
      limits: {type: object, additionalProperties: *integer}
      each: {type: array, maxItems: 9, items: {type: integer, x-kubernetes-validations: [{rule: self > 0}]}}
      entries: {type: object, maxProperties: 9, additionalProperties: {type: integer, x-kubernetes-validations: [{rule: self > 0}]}}
    x-kubernetes-validations:
    - {rule: self.size != 1, message: not one, fieldPath: .size}
    - {rule: self.size != 2, messageExpression: "'not ' + self.name", message: unnamed, reason: FieldValueForbidden}
    - {rule: self.size != 3, reason: FieldValueRequired, fieldPath: ".limits['a.b']"}
    - {rule: self.size != 4, reason: FieldValueDuplicate, fieldPath: .limits.cpu}
    - {rule: self.size != 5, messageExpression: "' '"}
    - {rule: self.size != 6, messageExpression: "'a\\nb'", message: one line}
- {widget: {size: 1}, says: ['spec.size: Invalid value: "object": not one']}
- {widget: {size: 2, name: this}, says: ["spec: Forbidden: not this"]}
- {widget: {size: 2}, says: ["spec: Forbidden: unnamed"]}
- {widget: {size: 3}, says: ["Required value: failed rule: self.size != 3"]}
- widget: {size: 4}
- {widget: {size: 5}, says: ["failed rule: self.size != 5"]}
- {widget: {size: 6}, says: [one line]}
- {widget: {size: 0, each: [1, 0], entries: {k: 0}}, says: ['Invalid value: "integer": failed rule']}

transitions:
- define:
    type: object
    properties:
      fixed: {<<: *text, x-kubernetes-validations: [{rule: self == oldSelf}]}
      rising: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf, messageExpression: "'was %d'.format([oldSelf])"}]}
      first: {type: integer, x-kubernetes-validations: [{rule: oldSelf.hasValue() || self == 0, optionalOldSelf: true}]}
      set: {<<: *words, x-kubernetes-list-type: set, x-kubernetes-validations: [{rule: self == oldSelf}]}
      list: {<<: *words, x-kubernetes-validations: [{rule: self == oldSelf}]}
      entries: {type: object, maxProperties: 9, additionalProperties: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}
      keyed:
        type: array
        maxItems: 9
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [k]
        items: {type: object, required: [k], properties: {k: *text, size: *integer}, x-kubernetes-validations: [{rule: self == oldSelf}]}
- widget: {first: 1}
- post: $widgets
  body: {metadata: {name: w}, spec: {fixed: a, rising: 2, first: 0, set: [a, b], list: [a, b], entries: {a: 1}, keyed: [{k: a, size: 1}, {k: b}]}}
  only: *verdict
- {merge: $widgets/w, body: {spec: {rising: 3, first: 1, set: [b, a], entries: {b: 2}, keyed: [{k: c}, {k: a, size: 1}]}}, only: *verdict}
- {merge: $widgets/w, body: {spec: {fixed: b, rising: 1, set: [a], list: [b, a], entries: {a: 2}, keyed: [{k: a}]}}, only: *verdict, says: [was 3]}
- {merge: $widgets/w, body: {spec: {fixed: null, first: null}}, only: *verdict}
- {merge: $widgets/w, body: {spec: {fixed: b, first: 1}}, only: *verdict}

at the root:
- define: {}
  edit:
    spec:
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema:
          openAPIV3Schema:
            type: object
            properties: {spec: *integer, status: *integer}
            x-kubernetes-validations:
            - rule: "self.metadata.name != 'dry' && self.kind == 'Widget'"
            - rule: "!has(self.status) || self.status <= self.spec"
- widget: 1
- {post: $widgets, body: {metadata: {name: w}, spec: 1, status: 2}, only: *verdict}
- {merge: $widgets/w/status, body: {spec: 9, status: 2}, only: *verdict}

rules that do not compile:
- define:
    type: object
    properties:
      size: *integer
      name: *text
      list: *words
      free: {type: object, x-kubernetes-preserve-unknown-fields: true}
      items: {type: array, maxItems: 9, items: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}
    x-kubernetes-validations:
    - rule: "self =="
    - rule: "self.typo == 1"
    - rule: "other == 1"
    - rule: "self.size"
    - rule: "self.size == 'a'"
    - rule: "self.size + 1.0 > 0.0"
    - rule: "self.name.unheardOf()"
    - rule: "self.name.startsWith(1)"
    - rule: "self.name.matches('(')"
    - rule: "self.free.a == 1"
    - rule: "has(self)"
    - rule: "self.list.all(x, x)"
    - rule: "self.size.all(x, true)"
    - rule: "duration('soon') > duration('1s')"
    - rule: "[1, 'a'].size() == 2"
    - rule: "self.size == 1.0"
    - rule: "(true ? 1 : 'a') == 1"
    - {rule: "true", messageExpression: self.size}
    - {rule: "true", optionalOldSelf: true}
    - {rule: oldSelf.size == 1, optionalOldSelf: true}
- define:
    type: object
    x-kubernetes-validations:
    - rule: " "
    - {rule: "true", message: " "}
    - {rule: "true", message: "a\nb"}
    - {rule: "true &&\ntrue"}
    - {rule: "true", messageExpression: " "}
    - {rule: "true", reason: Whim}
    - {rule: "true", fieldPath: .typo}

estimated cost:
- define: {type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(a, self.all(b, a == b))"}]}
- define: {type: array, items: {type: string, x-kubernetes-validations: [{rule: "self.contains('a')"}]}}
- define: {type: array, maxItems: 1000, items: *integer, x-kubernetes-validations: [{rule: "self.all(a, self.all(b, self.all(c, a + b != c)))"}]}
- define: {type: array, items: *integer, x-kubernetes-validations: [{rule: "self.all(a, a > 0)"}]}
- define: {type: object, x-kubernetes-validations: [{rule: "['a', 'b'].join() == 'ab'"}]}
  edit: {metadata: {name: gadgets.$group}, spec: {names: {plural: gadgets, kind: Gadget}}}
  differs: {name: cel-estimate, at: [/code, /body]}

cost at run time:
- define: {type: array, maxItems: 80, items: *integer, x-kubernetes-validations: [{rule: "self.all(a, self.all(b, self.all(c, a <= c)))"}]}
- widget: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
- widget: [
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
  says: [call cost exceeds limit]

corners:
- define:
    type: object
    properties:
      none: *words
      spans: {type: array, maxItems: 9, items: {type: string, format: duration}}
      either: {x-kubernetes-int-or-string: true}
    x-kubernetes-validations:
    - rule: "string(1.0e21) == '1e+21' && string(1.0e-5) == '1e-05' && string(1234567.0) == '1.234567e+06' && string(100.0) == '100'"
    - rule: "string(1.0 / 0.0) == '+Inf' && string(-0.0001) == '-0.0001' && string(timestamp('2001-01-01T00:00:10+01:00')) == '2001-01-01T00:00:10+01:00'"
    - rule: "string(duration('1.5s')) == '1.5s' && string(duration('-1ms')) == '-0.001s'"
    - rule: "string(timestamp('2001-01-01T00:00:00.5Z')) == '2001-01-01T00:00:00.5Z'"
    - rule: "duration('1.5s').getMilliseconds() == 1500 && timestamp('2001-01-01T00:00:00.5Z').getMilliseconds() == 500"
    - rule: "!(0.0 / 0.0 == 0.0 / 0.0) && 1.0 / 0.0 > 1.0e308"
    - rule: "9223372036854775807 < 18446744073709551615u && -1 < 0u && dyn(1u) == 1 && dyn(1.0) in [1]"
    - rule: "'abc'.charAt(3) == '' && 'abc'.substring(3) == '' && 'abc'.indexOf('') == 0 && 'abc'.lastIndexOf('') == 3"
    - rule: "''.split(',') == [''] && 'a,b'.split(',', 0) == [] && 'ab'.replace('', '-') == '-a-b-'"
    - rule: "'ab'.findAll('x*') == ['', '', ''] && 'a'.find('b') == '' && 'A'.matches('(?i)a')"
    - rule: "'%b %o %X'.format([5, 8, 255]) == '101 10 FF' && '%s'.format([{'a': 1}]) == '{\"a\":1}'"
    - rule: "'%s'.format([['a']]) == '[\"a\"]' && '%s'.format([1.5]) == '1.5' && '%s'.format([duration('1m')]) == '60s'"
    - rule: "self.none.isSorted() && self.none.all(x, false) && self.none.join() == ''"
    - rule: "self.spans.sum() == duration('3s') && self.spans.max() == duration('2s')"
    - rule: "type(self.either) == int && self.either == 1 && self.either != '1'"
    - rule: "quantity('2Gi').asInteger() == 2147483648 && isQuantity('1e3') && !isQuantity('') && isQuantity('+.5') && !isQuantity('1K')"
    - rule: "!isCIDR('192.0.2.0/33') && !isIP('fe80::1%a') && !cidr('::/0').containsIP('192.0.2.1') && string(cidr('192.0.2.1/24')) == '192.0.2.1/24'"
    - rule: "semver('1.0.0+a').compareTo(semver('1.0.0+b')) == 0 && !isSemver('01.0.0') && semver('01.2', true).major() == 1"
    - *last
- widget: {none: [], spans: [1s, 2s], either: 1}

a whole quantity that is written with a fraction:
- define: {type: object, x-kubernetes-validations: [{rule: "quantity('1.5Gi').isInteger()"}]}
- widget: {}
  only: [/code]
  differs: {name: cel-quantities, at: [/code]}
