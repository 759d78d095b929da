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
    uri: http://localhost:8765/repos/kettle
  response:
    body:
      string: '{"message": "Not Found"}'
    headers:
      Content-Length:
      - '24'
      Content-Type:
      - application/json; charset=utf-8
    status:
      code: 404
      message: Not Found
version: 1
