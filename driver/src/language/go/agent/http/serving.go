// The hooks in net/http that see a request on its way to a handler. The overlay has ServeMux and HandlerFunc call
// them, and takes NewRequestWithContext away for this one.

package http

import (
	"bytes"
	"context"
	agent "internal/sysinfo"
	"io"
	"net/url"
	"reflect"
)

func NewRequestWithContext(ctx context.Context, method, url string, body io.Reader) (*Request, error) {
	request, err := httpmutNewRequestWithContext(ctx, method, url, body)
	return HttpmutMade(request, body), err
}

// HttpmutMade is given each new request, or nil, and returns it.
func HttpmutMade(request *Request, body io.Reader) *Request {
	if request != nil {
		agent.AddRequest(func() *agent.Request { return HttpmutDescribe(request, body) })
	}
	return request
}

// HttpmutDescribe takes the text of the body only if that leaves it unread.
func HttpmutDescribe(request *Request, body io.Reader) *agent.Request {
	own := &agent.Request{Identity: request.URL, NoteRoute: func() { httpmutRouteByField(request) }}
	own.Describe = func() (method, target string, header map[string][]string) {
		if method, target = request.Method, "/"; method == "" {
			method = MethodGet
		}
		if request.URL != nil {
			target = request.URL.RequestURI()
		}
		return method, "http://localhost" + target, request.Header
	}
	if buffer, ok := body.(*bytes.Buffer); ok {
		body = bytes.NewReader(buffer.Bytes())
	}
	if source, ok := body.(interface {
		io.ReaderAt
		Len() int
	}); ok {
		text, _ := io.ReadAll(io.NewSectionReader(source, 0, httpmutKeptRequestBody))
		own.Body = string(text)
	}
	return own
}

func httpmutServe(writer ResponseWriter, request *Request) {
	if !agent.IsActive || request == nil {
		return
	}
	if recorder, ok := writer.(interface{ HttpmutServes(*Request) }); ok {
		recorder.HttpmutServes(request)
	}
	httpmutRouteByField(request)
}

// Routers such as chi set the field Pattern, which Go has from 1.23.
func httpmutRouteByField(request *Request) {
	if !agent.WantsAskers() {
		return
	}
	if field := reflect.ValueOf(request).Elem().FieldByName("Pattern"); field.IsValid() && field.Len() > 0 {
		httpmutRoute(request, field.String())
	}
}

func httpmutRouteOfMux(request *Request) {
	if request.pat != nil && agent.WantsAskers() {
		httpmutRoute(request, request.pat.str)
	}
}

func httpmutRoute(request *Request, pattern string) {
	// Unlike the URL, these two still have the prefixes under which a router is mounted.
	target := request.RequestURI
	if target == "" {
		target = agent.ServedURL()
	}
	if whole, err := url.ParseRequestURI(target); err == nil {
		agent.Route(request.Method, whole.EscapedPath(), pattern)
	}
}
