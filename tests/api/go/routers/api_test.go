package api

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
)

func wantAnn(t *testing.T, router http.Handler, path string) {
	request, _ := http.NewRequest("GET", path, nil)
	w := httptest.NewRecorder()
	router.ServeHTTP(w, request)
	var user map[string]any
	json.Unmarshal(w.Body.Bytes(), &user)
	if w.Code != 200 || user["name"] != "Ann" {
		t.Fatal(w.Code, user)
	}
}

func TestChi(t *testing.T) {
	wantAnn(t, Chi(), "/chi/ann") // => GET /chi/{login}: name checked, email unchecked
}

func TestGin(t *testing.T) {
	wantAnn(t, Gin(), "/gin/7") // => GET /gin/{id}: name checked, email unchecked
}

func TestEcho(t *testing.T) {
	wantAnn(t, Echo(), "/echo/ann") // => GET /echo/{login}: name checked, email unchecked
}
