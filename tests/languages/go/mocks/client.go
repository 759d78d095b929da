// Package mocks is a client whose tests use the usual libraries. Its comments say which uses each line has.
package mocks

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	jsoniter "github.com/json-iterator/go"
)

func get(path string, decode func(*http.Response) error) error {
	response, err := http.Get("https://forge.test" + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK { // => status unchecked
		return errors.New(response.Status)
	}
	return decode(response)
}

func getJSON[T any](path string) (value *T, err error) {
	err = get(path, func(response *http.Response) error { return json.NewDecoder(response.Body).Decode(&value) })
	return value, err
}

type State string

type Repository struct {
	Name    string    `json:"name"`    // => name checked
	Forks   int64     `json:"forks"`   // => forks unchecked
	Licence *string   `json:"license"` // => license unchecked
	State   State     `json:"state"`   // => state unchecked
	Created time.Time `json:"created"` // => created unchecked
	Extra   any       `json:"extra"`   // => extra unchecked
}

type User struct {
	Login     string `json:"login"`     // => login checked
	Followers uint   `json:"followers"` // => followers unchecked
}

type Team struct {
	Slug  string  `json:"slug"`  // => slug checked
	Share float64 `json:"share"` // => share unchecked
	Motto string  `json:"motto"` // => motto unchecked
}

type Rate struct {
	Limit int `json:"limit"`
	Used  int `json:"used"`
}

func GetRate() (rate Rate, err error) {
	err = get("/rate", func(response *http.Response) error {
		return jsoniter.NewDecoder(response.Body).Decode(&rate) // => limit checked, used unchecked
	})
	return rate, err
}
