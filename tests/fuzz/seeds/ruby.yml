http_interactions:
- response:
    status: {code: 200}
    headers: {Content-Type: ["a/b; charset=x"], Location: }
    body: {encoding: ISO-8859-1, string: "data: [\"é\"]\n\n"}
- response: {status: 201, body: {base64_string: W3RydWVd}}
