// The tap on httptest.ResponseRecorder.
//
// Nothing tells when a handler returns, and a test reads Code as a plain field. So the head changes as it is written,
// and the body as each JSON value is complete. The rest follows when the buffer is first read.

package sysinfo

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
)

// A Recorder is the agent's part of a ResponseRecorder that a test has made.
type Recorder struct {
	// The ResponseRecorder, and the stack on which it was made.
	owner  any
	madeAt []frame

	// The lock guards these two.
	request          *Request
	isRequestCertain bool

	// The rest is set once the response is tapped. Status is the handler's own.
	Status int
	buffer *bytes.Buffer
	body   *body
	// How much of the length that the header states has yet to be written. It is negative if there is none.
	missing int
}

var (
	// Each Recorder, by its owner.
	recorders sync.Map
	// Each Recorder whose body has not ended, by the address of its buffer.
	openBuffers   sync.Map
	hasOpenBuffer atomic.Bool
)

func init() {
	if IsActive && isTapping {
		bytes.HttpmutBeforeRead = beforeRead
	}
}

// AddRecorder leaves a recorder alone that the project's code or a mock makes.
func AddRecorder(owner any) {
	if !isPairing() {
		return
	}
	if frames := stack(); isOfTestsAlone(frames) && !slices.ContainsFunc(frames, isRoundTrip) {
		recorder := &Recorder{owner: owner, madeAt: frames}
		recorders.Store(owner, recorder)
		withRunning(func(test *Test) { test.awaitsHandler = true; test.addRecorder(recorder) })
	}
}

// RecorderOf gives nil for a ResponseRecorder that is left alone.
func RecorderOf(owner any) *Recorder {
	found, _ := recorders.Load(owner)
	recorder, _ := found.(*Recorder)
	return recorder
}

// isFaking says whether the test writes the response itself, with no handler, or does so for a RoundTripper.
func (recorder *Recorder) isFaking(frames []frame) bool {
	isByMaker := slices.ContainsFunc(recorder.madeAt, named(nearest(frames).fullName))
	return slices.ContainsFunc(frames, isRoundTrip) || isByMaker && isOfTestsAlone(frames)
}

// Begin is called as the head is written, and changes that in the response. The body is to go into the buffer.
func (recorder *Recorder) Begin(response *Response, buffer *bytes.Buffer) {
	var request *Request
	isRouted := false
	withRunning(func(test *Test) {
		request, isRouted, test.awaitsHandler = test.requestOf(recorder), recorder.isRequestCertain, false
	})
	frames := stack()
	if request == nil || buffer == nil || recorder.isFaking(frames) {
		recorders.Delete(recorder.owner)
		return
	}
	if !slices.ContainsFunc(frames, frame.isTest) {
		frames = recorder.madeAt
	}
	if !isRouted {
		withRunning(func(test *Test) { test.served = request })
		request.NoteRoute()
	}
	response.Method, response.URL, response.RequestHeader = request.Describe()
	response.RequestHeader = maps.Clone(response.RequestHeader)
	response.RequestBody = func() string { return request.Body }
	recorder.Status, recorder.buffer, recorder.missing = response.Status, buffer, -1
	if stated := response.Header["Content-Length"]; len(stated) > 0 {
		recorder.missing, _ = strconv.Atoi(stated[0])
	}
	recorder.body = &body{response: response, asking: newAsking(response, frames)}
	if recorder.body.asking == nil {
		_, recorder.body.id = response.changeHead()
	}
	withRunning(func(test *Test) {
		// What the project has decoded so far was the request.
		test.hasCalledClient, test.failedDecodes = false, nil
		test.openBodies = append(test.openBodies, recorder.body)
	})
	hasOpenBuffer.Store(true)
	openBuffers.Store(buffer.HttpmutAddress(), recorder)
}

// Write says whether it has taken the data. It takes none once the body has ended.
func (recorder *Recorder) Write(data []byte) bool {
	recorder.missing -= len(data)
	return recorder.pass(data, recorder.missing == 0 && len(data) > 0)
}

func (recorder *Recorder) pass(data []byte, isLast bool) bool {
	// A buffer reads itself as it grows, which must not end the body.
	if _, isOpen := openBuffers.LoadAndDelete(recorder.buffer.HttpmutAddress()); !isOpen {
		return false
	}
	recorder.buffer.Write(slices.Concat(recorder.body.exchange(data, isLast)...))
	if !isLast {
		openBuffers.Store(recorder.buffer.HttpmutAddress(), recorder)
	}
	return true
}

func beforeRead(address uintptr) {
	if !hasOpenBuffer.Load() {
		return
	}
	if recorder, isOpen := openBuffers.Load(address); isOpen {
		recorder.(*Recorder).End()
	}
}

// End is called before the body is read.
func (recorder *Recorder) End() {
	if recorder.pass(nil, true) {
		recorder.body.asking.noteReader()
	}
}

// Result wraps the body of the recorder's http.Response, so that the response is known wherever the test hands it.
func (recorder *Recorder) Result(source io.ReadCloser) io.ReadCloser {
	return &body{source: source, response: recorder.body.response, asking: recorder.body.asking, isOfRecorder: true}
}

// forget is called when the test that has made the recorder is over.
func (recorder *Recorder) forget() {
	recorders.Delete(recorder.owner)
	openBuffers.Delete(recorder.buffer.HttpmutAddress())
}
