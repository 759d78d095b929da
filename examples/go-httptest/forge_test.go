package forge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func fetchTeapot(t *testing.T) *Repository {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"name": "teapot", "forks_count": 12}`)
	}))
	defer server.Close()
	repository, err := GetRepository(server.URL, "teapot")
	if err != nil {
		t.Fatal(err)
	}
	return repository
}

func TestWeak(t *testing.T) {
	if repository := fetchTeapot(t); repository.Name != "teapot" {
		t.Errorf("got %+v", repository)
	}
}

func TestStrong(t *testing.T) {
	if repository := fetchTeapot(t); *repository != (Repository{Name: "teapot", Forks: 12}) {
		t.Errorf("got %+v", repository)
	}
}
