package client

import (
	"encoding/json"
	"os"
)

func load(name string) int {
	var body struct {
		N int `json:"n"` // objects
	}
	text, _ := os.ReadFile("data/" + name + ".json")
	json.Unmarshal(text, &body)
	return body.N
}

func crashes() int {
	return *map[int]*int{1: new(int)}[load("crashes")] // crashes
}
