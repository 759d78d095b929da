version: api.keploy.io/v1beta1
kind: Postgres
spec: {}
---
version: api.keploy.io/v1beta1
kind: Http
spec:
  req:
    method: GET
    url: /a
  resp:
    status_code: 200
    header:
      Content-Type: application/json
    body: '{"ok":true}'
