// Tells the driver which requests a test makes itself, and which routes serve them.

package sysinfo

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// WantsAskers is true only while the responses are being recorded.
var WantsAskers = hasMark("wants-askers")

// isOfTestsAlone says whether a test has led here, through no other code of the project, and not as a server.
func isOfTestsAlone(frames []frame) bool {
	return slices.ContainsFunc(frames, frame.isTest) && !slices.ContainsFunc(frames, frame.isClient) && !isServing(frames)
}

// An asking is a test's own request. The driver hears of it only as the test's turn ends, since the test may yet hand
// the response to the project's client. The methods do nothing for nil, and the lock guards the body.
type asking struct {
	message object
	body    []byte
	// A recorder's response waits here too, since a client that is handed only its body gets no status from it.
	unrecorded *Response
}

// The askings of which the driver has yet to hear. The lock guards this.
var askings []*asking

// newAsking takes the stack of the request, which has a line of a test.
func newAsking(response *Response, frames []frame) *asking {
	if !WantsAskers() {
		return nil
	}
	lines := only(frames, frame.isTest)
	outermost := lines[len(lines)-1]
	own := &asking{message: object{
		"message": "asked", "method": response.Method, "url": response.URL,
		"file": outermost.File, "line": outermost.Line, "answerer": "server",
	}}
	if !response.IsFromServer {
		own.unrecorded, own.message["answerer"] = response, "application"
	}
	withRunning(func(*Test) { askings = append(askings, own) })
	return own
}

func (own *asking) receive(data []byte) {
	if own != nil {
		withRunning(func(*Test) { own.body = append(own.body, data...) })
	}
}

// record passes on the response that has waited. Nothing changes while responses are being recorded.
func (own *asking) record() {
	if own == nil {
		return
	}
	var response *Response
	var data []byte
	withRunning(func(*Test) { response, data, own.unrecorded = own.unrecorded, own.body, nil })
	if response != nil {
		_, id := response.changeHead()
		(&body{id: id, response: response}).exchange(data, true)
	}
}

func (own *asking) withdraw() {
	withdrawAskings(func(_ *Test, other *asking) bool { return other == own })
}

func withdrawAskings(isOfClient func(*Test, *asking) bool) {
	withRunning(func(test *Test) {
		askings = slices.DeleteFunc(askings, func(own *asking) bool { return isOfClient(test, own) })
	})
}

// noteReader is called by the goroutine that begins to read the response.
func (own *asking) noteReader() {
	if own == nil {
		return
	}
	if frames := stack(); slices.ContainsFunc(frames, frame.isClient) && !isServing(frames) {
		own.withdraw()
	}
}

// noteParsed is called with the JSON that the project's code decodes. That code is a handler if a recorder is waiting
// for one, and the test has then sent a response back as a request.
func noteParsed(data []byte) {
	withdrawAskings(func(test *Test, own *asking) bool {
		return !test.awaitsHandler && bytes.Equal(bytes.TrimSpace(own.body), bytes.TrimSpace(data))
	})
}

// announceAskings must be called before the log says that the turn has ended.
func announceAskings() {
	var due []*asking
	withRunning(func(*Test) { due, askings = askings, nil })
	for _, own := range due {
		own.record()
		ask(own.message, &object{})
	}
}

// The route that the driver has last been told for each request.
var routes sync.Map

// Route notes that a router's pattern, such as "GET example.com/users/{id}", fits the request for this whole path.
// A pattern for a subtree names nothing, since the handler goes on to route by itself.
func Route(method, path, pattern string) {
	_, own, hasPath := strings.Cut(pattern, "/")
	if !hasPath || slices.ContainsFunc([]string{"/", "*", "...}"}, func(end string) bool { return strings.HasSuffix(pattern, end) }) {
		return
	}
	// The segments that the pattern lacks were stripped on the way to its router.
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	fitting := strings.Count(strings.TrimSuffix("/"+own, "/{$}"), "/")
	route := strings.Join(segments[:max(len(segments)-fitting, 0)], "/") + "/" + own
	if known, _ := routes.Swap(method+" "+path, route); known != route {
		ask(object{"message": "routed", "method": method, "url": path, "route": route}, &object{})
	}
}
