interactions:
- request: &q {method: GET, uri: 'http://a/1?query={b}', body: '{"query":"query A{b}"}'}
  response: &r
    body:
      string: |- # c
        {"a": [1, "2020-01-02"]}
    headers:
    - !!python/tuple
      - Location
      - [/b]
    status: &s {code: 200, message: OK}
- request: *q
  response:
    <<: *r
    headers:
      content-length: ['8']
      Location: !!binary L2I=
    parsed_body:
    - a: 1.5
version: 1
