package mocks

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/h2non/gock"
)

func TestUser(t *testing.T) {
	defer gock.Off()
	gock.New("https://forge.test").Get("/user").Reply(200).BodyString(`{"login": "ada", "followers": 31}`)
	user, err := getJSON[User]("/user")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff("ada", user.Login); diff != "" {
		t.Error(diff)
	}
}
