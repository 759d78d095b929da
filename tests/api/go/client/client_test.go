package client

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

const ann = `{"name":"Ann","email":"ann@example.com"}`

func serve(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, ann) }

func served() *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	serve(w, httptest.NewRequest("GET", "/users/1", nil))
	return w
}

type transport func(*http.Request) *http.Response

func (own transport) RoundTrip(request *http.Request) (*http.Response, error) {
	return own(request), nil
}

func fetch(answer transport) (User, error) {
	return Fetch(&http.Client{Transport: answer}, "http://example.com/users/1")
}

func wantAnn(t *testing.T) func(User, error) {
	return func(user User, _ error) {
		if user.Name != "Ann" {
			t.Fatal(user)
		}
	}
}

func TestRecorderInTransport(t *testing.T) {
	wantAnn(t)(fetch(func(*http.Request) *http.Response { return served().Result() }))
}

func TestRecorderBeforeTransport(t *testing.T) {
	response := served().Result()
	wantAnn(t)(fetch(func(*http.Request) *http.Response { return response }))
}

func TestRecorderWithoutHandler(t *testing.T) {
	w := httptest.NewRecorder()
	w.WriteString(ann)
	wantAnn(t)(Read(w.Result()))
}

func TestResultOfHandler(t *testing.T) { wantAnn(t)(Read(served().Result())) }

func TestBytesOfHandler(t *testing.T) { wantAnn(t)(Parse(served().Body.Bytes())) }

func TestServer(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/users/{id}", serve)
	server := httptest.NewServer(mux)
	defer server.Close()
	wantAnn(t)(Fetch(server.Client(), server.URL+"/users/1"))
	response, _ := http.Get(server.URL + "/users/2")
	wantAnn(t)(Read(response))
}
