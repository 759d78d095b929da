package api

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
)

func userIn(body io.Reader) (user User) {
	json.NewDecoder(body).Decode(&user)
	return user
}

func get(path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	request, _ := http.NewRequest("GET", path, nil)
	Routes().ServeHTTP(w, request)
	return w
}

func TestHandler(t *testing.T) {
	w := httptest.NewRecorder()
	AddUser(w, httptest.NewRequest("POST", "/users", strings.NewReader(`{"name":"Bo","email":"bo@example.com"}`))) // => POST /users: name unchecked, email checked
	if w.Code != 201 || userIn(w.Result().Body).Email != "bo@example.com" {
		t.Fatal(w.Code, w.Body)
	}
}

func TestMux(t *testing.T) {
	w := get("/api/users/ann") // => GET /api/users/{login}: name checked, email unchecked
	if w.Header().Get("Content-Length") != strconv.Itoa(w.Body.Len()) {
		t.Fatal(w.Header())
	}
	if w.Result().StatusCode != 200 || userIn(w.Body).Name != "Ann" {
		t.Fatal(w.Code)
	}
}

func TestCompressed(t *testing.T) {
	w := get("/api/export") // => GET /api/export: name checked, email unchecked
	if body, _ := gzip.NewReader(w.Body); w.Code != 200 || userIn(body).Name != "Di" {
		t.Fatal(w.Code)
	}
}

func TestTable(t *testing.T) {
	for _, row := range []struct {
		request *http.Request
		want    string
	}{
		{httptest.NewRequest("GET", "/catalogue/1", nil), `"/catalogue/1"`},
		{httptest.NewRequest("GET", "/catalogue/2", nil), `"/catalogue/2"`},
	} {
		t.Run(row.want, func(t *testing.T) {
			t.Parallel()
			w := httptest.NewRecorder()
			Catalogue(w, row.request) // => GET /catalogue/{id}: first/title unchecked, path checked
			if w.Code != 200 || !strings.Contains(w.Body.String(), row.want) {
				t.Fatal(w.Code, w.Body)
			}
		})
	}
}

func TestServer(t *testing.T) {
	server := httptest.NewServer(Routes())
	defer server.Close()
	response, err := http.Get(server.URL + "/api/owners/tea") // => GET /api/owners/{team}: name checked, email unchecked
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != 200 || userIn(response.Body).Name != "Cy" {
		t.Fatal(response.Status)
	}
}
