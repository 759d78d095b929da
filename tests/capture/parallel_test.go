package client

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

// All tests share this server, and the default client's pooled connections to it.
var server *httptest.Server

func TestMain(m *testing.M) {
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, found := strings.CutPrefix(r.URL.Path, "/things/"); found {
			fmt.Fprintf(w, `{"id": %q, "a": 1, "at": %d, %[1]q: 5}`, id, time.Now().Unix())
		} else {
			fmt.Fprint(w, `{"a": 1, "b": 2}`)
		}
	}))
	os.Exit(m.Run())
}

func get(t *testing.T, path string) (body map[string]any) {
	time.Sleep(time.Millisecond)
	response, err := http.Get(server.URL + path)
	if err != nil || response.StatusCode != 200 {
		t.Fatal(response, err)
	}
	defer response.Body.Close()
	json.NewDecoder(response.Body).Decode(&body)
	return body
}

func expect(t *testing.T, got, want any) {
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestChecksA(t *testing.T) {
	t.Parallel()
	expect(t, get(t, "/same")["a"], 1.0)
}

func TestChecksB(t *testing.T) {
	t.Parallel()
	expect(t, get(t, "/same")["b"], 2.0)
}

func TestChecksSecond(t *testing.T) {
	t.Parallel()
	get(t, "/same")
	expect(t, get(t, "/same")["a"], 1.0)
}

// The subtests run in another order each time.
func TestTable(t *testing.T) {
	for key, want := range map[string]float64{"a": 1, "b": 2} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			expect(t, get(t, "/"+key)[key], want)
		})
	}
}

func TestFreshId(t *testing.T) {
	id := rand.Text()
	thing := get(t, "/things/"+id)
	expect(t, thing["id"], id)
	expect(t, thing["a"], 1.0)
}
