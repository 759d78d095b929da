package shop

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"
)

func TestHangsAfterAnError(t *testing.T) {
	if _, err := serve(t, `{"code": "SPRING", "owner_id": 5}`).Coupon(); err != nil {
		time.Sleep(time.Hour)
	}
}

func TestCountsItsRequests(t *testing.T) {
	counts, _ := os.OpenFile("counts", os.O_WRONLY|os.O_APPEND, 0)
	defer counts.Close()
	count := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		count++
		fmt.Fprintln(counts, count)
		answer(200, `{"left": 0}`)(w, request)
	}))
	defer server.Close()
	if _, err := (&Client{Base: server.URL, HTTP: server.Client()}).Pages(); err != nil {
		t.Fatal(err)
	}
}
