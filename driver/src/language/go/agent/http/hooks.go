// The hooks in net/http. The overlay has Client and Transport make each round trip through this file, and takes
// Header.Get and Header.Values away for these.

package http

import (
	agent "internal/sysinfo"
	"io"
	"net/textproto"
	"strconv"
)

const httpmutKeptRequestBody = 64 << 10

func httpmutRoundTrip(request *Request, isFromServer bool, send func(*Request) (*Response, error)) (response *Response, err error) {
	if !agent.IsActive || !agent.TakesTurns() || request.URL == nil {
		return send(request)
	}
	agent.Sent(request.URL)
	tapped := &agent.Response{Method: request.Method, URL: request.URL.String(), RequestHeader: request.Header, IsFromServer: isFromServer}
	if tapped.Method == "" {
		tapped.Method = MethodGet
	}
	tapped.RequestBody = func() string {
		if request.GetBody == nil {
			return ""
		}
		body, err := request.GetBody()
		if err != nil {
			return ""
		}
		defer body.Close()
		text, _ := io.ReadAll(io.LimitReader(body, httpmutKeptRequestBody))
		return string(text)
	}
	tapped.SetLength = func(length int64) {
		response.ContentLength, response.Header = length, response.Header.Clone()
		response.Header.Set("Content-Length", strconv.FormatInt(length, 10))
	}
	hasChanged := agent.RoundTrip(tapped.Method+" "+request.URL.Path, func() *agent.Response {
		if response, err = send(request); response == nil || err != nil {
			return nil
		}
		tapped.Status, tapped.Header, tapped.Body = response.StatusCode, response.Header, response.Body
		return tapped
	})
	if hasChanged {
		// A mock may serve the same response again.
		changed := *response
		response = &changed
		response.StatusCode, response.Header = tapped.Status, tapped.Header
		if tapped.Reason != "" {
			response.Status = strconv.Itoa(tapped.Status) + " " + tapped.Reason
		}
	}
	if tapped.Body != nil {
		response.Body = tapped.Body
	}
	return response, err
}

func (h Header) Get(key string) string {
	if values := agent.ReadHeader(h, key, textproto.MIMEHeader(h).Values(key)); len(values) > 0 {
		return values[0]
	}
	return ""
}

func (h Header) Values(key string) []string {
	return agent.ReadHeader(h, key, textproto.MIMEHeader(h).Values(key))
}
