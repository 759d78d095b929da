interactions:
- request:
    body: null
    headers:
      Accept:
      - '*/*'
      Accept-Encoding:
      - gzip, deflate
      Connection:
      - keep-alive
      User-Agent:
      - python-requests/2.34.2
    method: GET
    uri: http://localhost:8765/repos/teapot
  response:
    body:
      string: '{"id": 4180, "name": "teapot", "forks_count": 12, "watchers_count":
        87, "created_at": "2021-03-14T09:26:53Z", "archived": false, "license": {"key":
        "mit", "name": "MIT License"}}'
    headers:
      Content-Length:
      - '178'
      Content-Type:
      - application/json; charset=utf-8
    status:
      code: 200
      message: OK
version: 1
