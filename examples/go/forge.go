// Package forge is a small client for a code-hosting API.
package forge

import (
	"encoding/json"
	"fmt"
	"net/http"
)

const api = "http://localhost:18765"

type Repository struct {
	Name     string `json:"name"`
	Forks    int    `json:"forks_count"`
	Watchers int    `json:"watchers_count"`
}

func GetRepository(client *http.Client, name string) (repository Repository, err error) {
	response, err := client.Get(api + "/repos/" + name)
	if err != nil {
		return repository, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return repository, fmt.Errorf("the API answered %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&repository)
	return repository, err
}
