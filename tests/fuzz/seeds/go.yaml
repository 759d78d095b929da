interactions:
- request: {url: /}
  response:
    code: 200
    status: 200 OK
    content_length: 3
    body: >
      [1]
