// Records or replays requests with go-vcr, and prints what the client received.
// Usage: client record|replay v1|v2 "URL..." CASSETTE...
package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	old "github.com/dnaeon/go-vcr/recorder"
	"gopkg.in/dnaeon/go-vcr.v4/pkg/recorder"
)

type transport interface {
	http.RoundTripper
	Stop() error
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func open(recording bool, version, name string) transport {
	switch {
	case version == "v1" && recording:
		return must(old.NewAsMode(name, old.ModeRecording, nil))
	case version == "v1":
		return must(old.NewAsMode(name, old.ModeReplaying, nil))
	case recording:
		return must(recorder.New(name, recorder.WithMode(recorder.ModeRecordOnly)))
	}
	return must(recorder.New(name, recorder.WithMode(recorder.ModeReplayOnly), recorder.WithSkipRequestLatency(true)))
}

func main() {
	recording, version := os.Args[1] == "record", os.Args[2]
	urls := strings.Fields(os.Args[3])
	for _, cassette := range os.Args[4:] {
		vcr := open(recording, version, strings.TrimSuffix(cassette, ".yaml"))
		var seen []any
		for _, url := range urls {
			response := must(vcr.RoundTrip(must(http.NewRequest("GET", url, nil))))
			body := must(io.ReadAll(response.Body))
			if length := response.ContentLength; length >= 0 && length != int64(len(body)) {
				log.Fatalf("%s: the length is %d, but the body has %d bytes", cassette, length, len(body))
			}
			headers := map[string]string{}
			for name, values := range response.Header {
				headers[strings.ToLower(name)] = values[0]
			}
			seen = append(seen, map[string]any{"status": response.StatusCode, "headers": headers, "body": string(body)})
		}
		must(0, vcr.Stop())
		must(0, json.NewEncoder(os.Stdout).Encode(seen))
	}
}
