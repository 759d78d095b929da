package shop

import (
	"net/http/httptest"
	"os"
	"testing"
	"time"
)

// meetOutage says whether the client has waited before it gave up.
func meetOutage(t *testing.T) bool {
	server := httptest.NewServer(answer(503, "{}"))
	defer server.Close()
	began := time.Now()
	if (&Client{Base: server.URL, HTTP: server.Client()}).Delete() == nil {
		t.Fatal("no error")
	}
	return time.Since(began) >= 400*time.Millisecond
}

func TestOutageIsWaitedFor(t *testing.T) {
	if !meetOutage(t) {
		t.Fatal("no back-off")
	}
}

func TestOutage(t *testing.T) {
	times, _ := os.OpenFile("times", os.O_WRONLY|os.O_APPEND, 0)
	defer times.Close()
	times.WriteString(map[bool]string{true: "waited\n", false: "shortened\n"}[meetOutage(t)])
}
