package mocks

import (
	"testing"

	"github.com/h2non/gock"
)

func TestTeam(t *testing.T) {
	t.Run("by slug", func(inner *testing.T) {
		defer gock.Off()
		gock.New("https://forge.test").Get("/team").Reply(200).BodyString(`{"slug": "core", "share": 2.5, "motto": "100% \"tea\""}`)
		team, err := getJSON[Team]("/team")
		if err != nil || team.Slug != "core" {
			inner.Fatal(team, err)
		}
	})
}
