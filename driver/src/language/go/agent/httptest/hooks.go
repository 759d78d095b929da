// The hooks in net/http/httptest. The overlay has WriteHeader call httpmutBegin, and takes NewRecorder, Write,
// WriteString and Result away for these.

package httptest

import (
	agent "internal/sysinfo"
	"maps"
	"net/http"
	"strconv"
)

func NewRecorder() *ResponseRecorder {
	rw := httpmutNewRecorder()
	agent.AddRecorder(rw)
	return rw
}

// HttpmutServes is called by net/http, also through a writer that embeds the recorder.
func (rw *ResponseRecorder) HttpmutServes(request *http.Request) {
	if recorder := agent.RecorderOf(rw); recorder != nil {
		recorder.Serves(http.HttpmutDescribe(request, nil))
	}
}

func (rw *ResponseRecorder) httpmutBegin() {
	recorder := agent.RecorderOf(rw)
	if recorder == nil {
		return
	}
	response := &agent.Response{Status: rw.Code, Header: rw.HeaderMap.Clone()}
	response.SetLength = func(length int64) {
		rw.HeaderMap.Set("Content-Length", strconv.FormatInt(length, 10))
		rw.snapHeader.Set("Content-Length", strconv.FormatInt(length, 10))
	}
	recorder.Begin(response, rw.Body)
	rw.Code = response.Status
	// The test may have the map already.
	clear(rw.HeaderMap)
	maps.Copy(rw.HeaderMap, response.Header)
}

func (rw *ResponseRecorder) Write(data []byte) (int, error) {
	rw.writeHeader(data, "")
	if recorder := agent.RecorderOf(rw); recorder != nil && recorder.Write(data) {
		// Whether a body is an error depends on the status that the handler has given.
		return (&ResponseRecorder{Code: recorder.Status, wroteHeader: true}).httpmutWrite(data)
	}
	return rw.httpmutWrite(data)
}

func (rw *ResponseRecorder) WriteString(text string) (int, error) {
	if agent.RecorderOf(rw) == nil {
		return rw.httpmutWriteString(text)
	}
	return rw.Write([]byte(text))
}

func (rw *ResponseRecorder) Result() *http.Response {
	recorder := agent.RecorderOf(rw)
	if recorder == nil || recorder.Status == 0 || rw.result != nil {
		return rw.httpmutResult()
	}
	recorder.End()
	result := rw.httpmutResult()
	result.Body = recorder.Result(result.Body)
	return result
}
