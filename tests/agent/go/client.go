package client

import (
	"encoding/json"
	"os"
)

func decode(name string, into any) {
	text, _ := os.ReadFile("data/" + name + ".json")
	json.Unmarshal(text, into)
}

func load(name string) int {
	var body struct{ N int }
	decode(name, &body)
	return body.N
}

func objects() int {
	var body struct {
		Number int `json:"n"` // objects
	}
	decode("objects", &body)
	return body.Number
}

func crashes() int {
	return *map[int]*int{1: new(int)}[load("crashes")] // crashes
}
