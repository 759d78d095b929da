---
http_interactions:
- request:
    method: get
    uri: https://forge.test/user
    body:
      encoding: US-ASCII
      string: ''
    headers: {}
  response:
    status:
      code: 200
      message: OK
    headers:
      Content-Type:
      - application/json
    body:
      encoding: UTF-8
      string: '{"login":"<LOGIN>","city":"Oslo","stars":12}'
    http_version:
  recorded_at: Thu, 02 Jan 2020 03:04:05 GMT
recorded_with: VCR 5.0.0
