http_interactions:
- request:
    method: get
    uri: https://api.test/a
  response:
    status:
      status_code: '200'
      message: OK
    headers:
      content-type: application/json
    body:
      file: no
      string: '{"ok":true}'
