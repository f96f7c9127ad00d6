every format:
- define:
    type: object
    properties:
      bsonobjectid: {type: array, items: {type: string, format: bsonobjectid}}
      uri: {type: array, items: {type: string, format: uri}}
      email: {type: array, items: {type: string, format: email}}
      hostname: {type: array, items: {type: string, format: hostname}}
      ipv4: {type: array, items: {type: string, format: ipv4}}
      ipv6: {type: array, items: {type: string, format: ipv6}}
      cidr: {type: array, items: {type: string, format: cidr}}
      mac: {type: array, items: {type: string, format: mac}}
      uuid: {type: array, items: {type: string, format: uuid}}
      uuid3: {type: array, items: {type: string, format: uuid3}}
      uuid4: {type: array, items: {type: string, format: uuid4}}
      uuid5: {type: array, items: {type: string, format: uuid5}}
      isbn: {type: array, items: {type: string, format: isbn}}
      isbn10: {type: array, items: {type: string, format: isbn10}}
      isbn13: {type: array, items: {type: string, format: isbn13}}
      creditcard: {type: array, items: {type: string, format: creditcard}}
      ssn: {type: array, items: {type: string, format: ssn}}
      hexcolor: {type: array, items: {type: string, format: hexcolor}}
      rgbcolor: {type: array, items: {type: string, format: rgbcolor}}
      byte: {type: array, items: {type: string, format: byte}}
      password: {type: array, items: {type: string, format: password}}
      date: {type: array, items: {type: string, format: date}}
      duration: {type: array, items: {type: string, format: duration}}
      date-time: {type: array, items: {type: string, format: date-time}}
      datetime: {type: array, items: {type: string, format: datetime}}
      k8s-short-name: {type: array, items: {type: string, format: k8s-short-name}}
      k8s-long-name: {type: array, items: {type: string, format: k8s-long-name}}
      unheard-of: {type: array, items: {type: string, format: unheard-of}}
  only: [/code]
- widget:
    bsonobjectid: ["0123456789abcdef01234567"]
    uri: ["https://user@[::1]:443/a%20b?c", "/path", "mailto:a"]
    email: ["a.b@example.org", "A B <a@example.org>", "a@b"]
    hostname: ["a-b.example.org", "localhost", "é.org"]
    ipv4: ["192.0.2.1", "192.0.2.010", "::ffff:192.0.2.1"]
    ipv6: ["2001:db8::1", "::"]
    cidr: ["2001:db8::/64", "192.0.2.1/24"]
    mac: ["00:00:5e:00:53:01", "0000.5e00.5301"]
    uuid: ["123e4567-e89b-42d3-a456-426614174000", "123E4567E89B42D3A456426614174000"]
    uuid3: ["123e4567-e89b-32d3-0456-426614174000"]
    uuid4: ["123e4567-e89b-42d3-a456-426614174000"]
    uuid5: ["123e4567-e89b-52d3-8456-426614174000"]
    isbn: ["0-306-40615-2", "978-0-306-40615-7"]
    isbn10: ["0-306-40615-2"]
    isbn13: ["9780306406157"]
    creditcard: ["4111 1111 1111 1111"]
    ssn: ["000-00-0000"]
    hexcolor: ["#fa0", "ffaa00"]
    rgbcolor: ["rgb(0, 1, 255)"]
    byte: ["YQ=="]
    password: ["any"]
    date: ["2024-02-29"]
    duration: ["1.5h", "3 days", "0", "-1s"]
    date-time: ["2024-01-01T10:00:00.5+01:00", "2024-01-01t10:00:00z"]
    datetime: ["2024-01-01T10:00:00Z"]
    k8s-short-name: ["a-b"]
    k8s-long-name: ["a.b"]
    unheard-of: ["any"]
  only: [/code, /body/details/causes]
- widget:
    bsonobjectid: ["0123"]
    uri: ["example.org/a", "https://example.org:port/", "", "http://a b/"]
    email: ["a..b@example.org", "a", "a@"]
    hostname: ["-a.example.org", "a_b.org", "a.b.", "my-host", "192.0.2.1"]
    ipv4: ["192.0.2.256", "192.0.2", "::1"]
    ipv6: ["192.0.2.1", "fe80::1%eth0"]
    cidr: ["192.0.2.0/64", "192.0.2.0"]
    mac: ["00:00:5e:00:53"]
    uuid: ["123e4567"]
    uuid3: ["123e4567-e89b-42d3-a456-426614174000"]
    uuid4: ["123e4567-e89b-42d3-0456-426614174000"]
    uuid5: ["123e4567-e89b-42d3-a456-426614174000"]
    isbn: ["1"]
    isbn10: ["0-306-40615-3"]
    isbn13: ["9780306406158"]
    creditcard: ["4111 1111 1111 1112"]
    ssn: ["000-00", "000000000"]
    hexcolor: ["#fa01"]
    rgbcolor: ["rgb(0, 1, 256)"]
    byte: ["", "YQ", "a b", "YQ==\n", "-_-_"]
    date: ["2023-02-29", "2024-2-9"]
    duration: ["15", "3 moons", ""]
    date-time: ["2024-01-01T10:00:00", "2024-01-01T24:00:00Z", "2024-01-01", ""]
    datetime: ["noon"]
    k8s-short-name: ["a.b"]
    k8s-long-name: ["a_b"]
  only: [/code, /body/details/causes]

an unknown format gets a warning:
- define: {type: object, properties: {a: {type: string, format: unheard-of}, b: {type: integer, format: int32}}}
