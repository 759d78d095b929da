package client

import (
	"os"
	"strings"
	"testing"
)

func noteRun(t *testing.T) {
	runs, _ := os.OpenFile("runs", os.O_WRONLY|os.O_APPEND, 0)
	defer runs.Close()
	runs.WriteString(strings.TrimPrefix(t.Name(), "Test_") + "\n")
}

func Test_idles(t *testing.T) {
	noteRun(t)
}

func Test_objects(t *testing.T) {
	noteRun(t)
	if n := objects(); n != 1 {
		t.Errorf("got %d", n)
	}
}

func Test_stumbles(t *testing.T) {
	noteRun(t)
	t.Log(*map[int]*int{1: new(int)}[load("stumbles")])
}

func Test_crashes(t *testing.T) {
	noteRun(t)
	t.Run("inside", func(t *testing.T) { crashes() })
}
