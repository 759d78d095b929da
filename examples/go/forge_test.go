package forge

import (
	"testing"

	"gopkg.in/dnaeon/go-vcr.v4/pkg/recorder"
)

func replayed(t *testing.T, cassette, name string) Repository {
	t.Helper()
	vcr, err := recorder.New("testdata/"+cassette, recorder.WithSkipRequestLatency(true))
	if err != nil {
		t.Fatal(err)
	}
	defer vcr.Stop()
	repository, err := GetRepository(vcr.GetDefaultClient(), name)
	if err != nil {
		t.Fatal(err)
	}
	return repository
}

func TestWeak(t *testing.T) {
	if got := replayed(t, "weak", "kettle").Name; got != "kettle" {
		t.Errorf("got %q", got)
	}
}

func TestStrong(t *testing.T) {
	if got := replayed(t, "strong", "teapot"); got != (Repository{"teapot", 12, 87}) {
		t.Errorf("got %+v", got)
	}
}
