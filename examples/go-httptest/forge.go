// Package forge is a client for a code forge's API.
package forge

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Repository is what the forge tells of one repository.
type Repository struct {
	Name  string `json:"name"`
	Forks int    `json:"forks_count"`
}

// GetRepository fetches the repository with this name.
func GetRepository(baseURL, name string) (*Repository, error) {
	response, err := http.Get(baseURL + "/repos/" + name)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the forge answered %s", response.Status)
	}
	var repository Repository
	return &repository, json.NewDecoder(response.Body).Decode(&repository)
}
