package api

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

type User struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

func AddUser(w http.ResponseWriter, r *http.Request) {
	var user User
	if json.NewDecoder(r.Body).Decode(&user) != nil {
		http.Error(w, "no user", http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusCreated)
	json.NewEncoder(w).Encode(user)
}

// Catalogue writes its body in pieces.
func Catalogue(w http.ResponseWriter, r *http.Request) {
	io.WriteString(w, `{"first":{"title":"Tea"}`)
	fmt.Fprintf(w, `,"path":%q`, r.URL.Path)
	io.WriteString(w, "}")
}

func Routes() http.Handler {
	inner := http.NewServeMux()
	inner.HandleFunc("GET /users/{login}", func(w http.ResponseWriter, r *http.Request) {
		body, _ := json.Marshal(User{"Ann", r.PathValue("login") + "@example.com"})
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		w.Write(body)
	})
	inner.HandleFunc("GET /owners/{team}", func(w http.ResponseWriter, r *http.Request) {
		json.NewEncoder(w).Encode(User{"Cy", "cy@example.com"})
	})
	inner.HandleFunc("GET /export", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packer := gzip.NewWriter(w)
		defer packer.Close()
		json.NewEncoder(packer).Encode(User{"Di", "di@example.com"})
	})
	outer := http.NewServeMux()
	outer.Handle("/api/", http.StripPrefix("/api", inner))
	return outer
}
