---
http_interactions:
- request:
    method: get
    uri: http://localhost:18765/repos/kettle
    body:
      encoding: US-ASCII
      string: ''
    headers:
      Accept-Encoding:
      - gzip;q=1.0,deflate;q=0.6,identity;q=0.3
      Accept:
      - "*/*"
      User-Agent:
      - Ruby
      Host:
      - localhost:18765
  response:
    status:
      code: 200
      message: OK
    headers:
      Content-Type:
      - application/json
      Content-Length:
      - '109'
    body:
      encoding: UTF-8
      string: '{"id": 4180, "name": "kettle", "forks_count": 12, "watchers_count":
        87, "created_at": "2021-03-14T09:26:53Z"}'
    http_version:
  recorded_at: Fri, 25 Dec 2026 10:20:50 GMT
recorded_with: VCR 5.0.0
