package client

import (
	"encoding/json"
	"net/http"
)

type User struct {
	Name  string `json:"name"`  // => name checked
	Email string `json:"email"` // => email unchecked
}

func Fetch(client *http.Client, url string) (User, error) {
	response, err := client.Get(url)
	if err != nil {
		return User{}, err
	}
	return Read(response)
}

func Read(response *http.Response) (user User, err error) {
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&user)
	return user, err
}

func Parse(text []byte) (user User, err error) {
	err = json.Unmarshal(text, &user)
	return user, err
}
