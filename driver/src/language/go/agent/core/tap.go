// Passes responses to the driver, and gives the client what comes back.

package sysinfo

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// sockets.go replaces these two.
var (
	connectToDriver = func(string) (io.ReadWriteCloser, error) { return nil, os.ErrNotExist }
	// WatchSockets takes the variables by way of which the package net listens and connects.
	WatchSockets = func(*func(int, int) error, *func(int, syscall.Sockaddr) error) {}
)

// ask leaves the reply as it is if no driver listens.
func ask(message object, reply any) {
	connection, err := connectToDriver(slotFolder + "/tap/socket")
	if err != nil {
		return
	}
	defer connection.Close()
	_, _ = connection.Write(encode(message))
	line, _ := bufio.NewReader(connection).ReadBytes('\n')
	_ = json.HttpmutUnmarshal(line, reply)
}

// A Response has the parts of an http.Response that may change, and its request.
type Response struct {
	Method, URL   string
	RequestHeader map[string][]string
	RequestBody   func() string
	// IsFromServer is true if a Transport has got the response over a connection.
	IsFromServer bool

	Status int
	// Reason is empty unless the status has changed.
	Reason string
	// A changed header is a new map, since a mock may serve its own again.
	Header map[string][]string
	Body   io.ReadCloser
	// SetLength is called if the body turns out to have another length than the header says.
	SetLength func(int64)
}

func pairs(header map[string][]string) [][2]string {
	all := [][2]string{}
	for name, values := range header {
		for _, value := range values {
			all = append(all, [2]string{name, value})
		}
	}
	slices.SortStableFunc(all, func(one, other [2]string) int { return slices.Compare(one[:1], other[:1]) })
	return all
}

// For each request, how many responses have been tapped inside another round trip. The lock guards this.
var innerTaps = map[string]int{}

// RoundTrip calls send, and taps the response that it gives, unless that was tapped further inside. So a RoundTripper
// around a Transport sees the change, and a mock that has no Transport is tapped too. It says whether the head has changed.
func RoundTrip(request string, send func() *Response) (hasChanged bool) {
	frames := stack()
	isOutermost := len(only(frames, isRoundTrip)) == 1
	if isOutermost {
		countRequest()
	}
	var tapsBefore int
	withRunning(func(*Test) { tapsBefore = innerTaps[request] })
	response := send()
	isTapped := false
	if response == nil || response.Status < 200 {
		return false
	}
	withRunning(func(*Test) {
		isTapped = innerTaps[request] != tapsBefore
		if !isOutermost {
			innerTaps[request]++
		}
	})
	if isTapped {
		return false
	}
	isOfRecorder := false
	if reused, ok := response.Body.(*body); ok {
		response.Body, isOfRecorder = reused.source, reused.isOfRecorder
		reused.asking.record()
		reused.asking.withdraw()
	}
	wrapped := &body{source: response.Body, response: response}
	isAsked := response.IsFromServer && isOfTestsAlone(frames)
	if isAsked {
		wrapped.asking = newAsking(response, frames)
	}
	if isTapping && !isOfRecorder {
		hasChanged, wrapped.id = response.changeHead()
	}
	isTraced := response.Body != nil && tracer.folder != ""
	if wrapped.id != 0 || isTraced {
		response.Body = wrapped
	}
	withRunning(func(test *Test) {
		test.hasCalledClient, test.status, test.failedDecodes = !isAsked, response.Status, nil
		test.callers = only(frames, frame.isClient)
		test.mayBackOff, test.testLines = response.Status >= 400, only(frames, frame.isTest)
		if wrapped.id != 0 {
			test.openBodies = append(test.openBodies, wrapped)
		}
	})
	traceRequest(response, frames)
	return hasChanged
}

var isRoundTrip = named("internal/sysinfo.RoundTrip")

// The id is zero unless the driver wants the body.
func (response *Response) changeHead() (hasChanged bool, id uint64) {
	var reply struct {
		Status  int
		Reason  string
		Headers [][2]*string
		ID      uint64
	}
	ask(object{
		"message": "head", "method": response.Method, "url": response.URL,
		"request_headers": pairs(response.RequestHeader), "request_body": response.RequestBody(),
		"status": response.Status, "headers": pairs(response.Header),
	}, &reply)
	if reply.Status != 0 {
		response.Status, response.Reason = reply.Status, reply.Reason
	}
	if len(reply.Headers) > 0 {
		header := map[string][]string{}
		for name, values := range response.Header {
			header[name] = values
		}
		for _, change := range reply.Headers {
			delete(header, *change[0])
			if change[1] != nil {
				header[canonical(*change[0])] = []string{*change[1]}
			}
		}
		response.Header = header
	}
	return reply.Status != 0 || len(reply.Headers) > 0, reply.ID
}

// canonical spells a header's name as net/http looks it up.
func canonical(name string) string {
	letters := []byte(strings.ToLower(name))
	for position, letter := range letters {
		if 'a' <= letter && letter <= 'z' && (position == 0 || letters[position-1] == '-') {
			letters[position] -= 'a' - 'A'
		}
	}
	return string(letters)
}

// A body is read from its source piece by piece, so that a stream stays one.
type body struct {
	// This is nil if a mock gives no body.
	source    io.ReadCloser
	response  *Response
	firstRead sync.Once
	// This is nil unless a test has asked for the response itself.
	asking *asking
	// Whether this is the body of a recorder's Result, which has been through the tap already.
	isOfRecorder bool

	// This guards the id, since a test may end or close the body during a read.
	mutex sync.Mutex
	// The id is zero once the driver has had the end.
	id uint64

	// What the client has yet to get, and the error that follows it.
	pieces [][]byte
	err    error
}

func (own *body) Read(into []byte) (int, error) {
	own.firstRead.Do(func() {
		own.asking.noteReader()
		traceRawRead(own.response)
	})
	for len(own.pieces) == 0 && own.err == nil && len(into) > 0 {
		count := 0
		if own.err = io.EOF; own.source != nil {
			count, own.err = own.source.Read(into)
		}
		own.pieces = own.exchange(slices.Clone(into[:count]), own.err != nil)
		own.pieces = slices.DeleteFunc(own.pieces, func(piece []byte) bool { return len(piece) == 0 })
	}
	if len(own.pieces) == 0 {
		err := own.err
		// A mock's body may start again after its end.
		own.err = nil
		return 0, err
	}
	count := copy(into, own.pieces[0])
	if own.pieces[0] = own.pieces[0][count:]; len(own.pieces[0]) == 0 {
		own.pieces = own.pieces[1:]
	}
	return count, nil
}

// exchange gives the pieces that the client gets in place of data.
func (own *body) exchange(data []byte, isLast bool) [][]byte {
	own.mutex.Lock()
	defer own.mutex.Unlock()
	var reply struct {
		Pieces [][]byte
		Length *int64
	}
	if !own.isOfRecorder {
		own.asking.receive(data)
	}
	if own.id != 0 {
		ask(object{"message": "body", "id": own.id, "data": append([]byte{}, data...), "last": isLast}, &reply)
	}
	if isLast {
		own.id = 0
	}
	if reply.Length != nil {
		own.response.SetLength(*reply.Length)
	}
	if reply.Pieces == nil {
		return [][]byte{data}
	}
	return reply.Pieces
}

// finish tells the driver that no more will come. A decoder stops at the end of its value, and never meets that of the body.
func (own *body) finish() { own.exchange(nil, true) }

func (own *body) Close() error {
	own.finish()
	if own.source == nil {
		return nil
	}
	return own.source.Close()
}
