---
version: 2
interactions:
    - id: 0
      request:
        proto: HTTP/1.1
        proto_major: 1
        proto_minor: 1
        content_length: 0
        host: localhost:18765
        url: http://localhost:18765/repos/kettle
        method: GET
      response:
        proto: HTTP/1.1
        proto_major: 1
        proto_minor: 1
        content_length: 109
        body: '{"id": 4180, "name": "kettle", "forks_count": 12, "watchers_count": 87, "created_at": "2021-03-14T09:26:53Z"}'
        headers:
            Content-Length:
                - "109"
            Content-Type:
                - application/json
        status: 200 OK
        code: 200
        duration: 31.317528ms
