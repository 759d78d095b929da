// Finds the request that a ResponseRecorder has the answer to.
//
// ServeMux and HandlerFunc show both together. Nothing does if a test calls a handler or another router itself. Then
// the order in which the test has made them pairs them, as in req1, rec1, req2, rec2 or in req1, req2, rec1, rec2.

package sysinfo

import "slices"

// A Request stands for an http.Request, and for its copies.
type Request struct {
	// This is the address of the URL, which WithContext and its like keep.
	Identity any
	Body     string
	// Describe gives the request as it is now, since a test sets the headers later.
	Describe func() (method, url string, header map[string][]string)
	// NoteRoute passes on the pattern that a router has left in the request.
	NoteRoute func()

	// How many recorders the test had made before this request.
	batch int
}

// The requests and the recorders of one test.
type pairing struct {
	requests, unpaired []*Request
	recorders, waiting []*Recorder
	// The request that a handler has last been given with a recorder.
	served *Request
	// Whether the test has made a recorder since one was last written.
	awaitsHandler bool
}

// A test that makes more requests or recorders than this is a load test, and the rest are left alone.
const mostPairs = 500

// isPairing says whether the running test may have a further request or recorder.
func isPairing() (hasRoom bool) {
	if IsActive && isTapping {
		withRunning(func(test *Test) { hasRoom = max(len(test.requests), len(test.recorders)) < mostPairs })
	}
	return hasRoom
}

// AddRequest is called for each new http.Request. It calls describe only if a test has made the request.
func AddRequest(describe func() *Request) {
	if !isPairing() || !isOfTestsAlone(stack()) {
		return
	}
	request := describe()
	withRunning(func(test *Test) {
		test.requests, request.batch = append(test.requests, request), len(test.recorders)
		if len(test.waiting) == 0 {
			test.unpaired = append(test.unpaired, request)
		} else {
			test.waiting[0].request, test.waiting = request, test.waiting[1:]
		}
	})
}

// addRecorder gives the recorder the first free request of the latest batch, or else the next one that is made.
func (own *pairing) addRecorder(recorder *Recorder) {
	own.recorders = append(own.recorders, recorder)
	if len(own.unpaired) == 0 {
		own.waiting = append(own.waiting, recorder)
		return
	}
	latest := own.unpaired[len(own.unpaired)-1].batch
	first := slices.IndexFunc(own.unpaired, func(it *Request) bool { return it.batch == latest })
	recorder.request = own.unpaired[first]
	own.unpaired = slices.Delete(own.unpaired, first, first+1)
}

// requestOf ends the recorder's wait, and gives nil if the test has made no request.
func (own *pairing) requestOf(recorder *Recorder) *Request {
	own.waiting = slices.DeleteFunc(own.waiting, func(it *Recorder) bool { return it == recorder })
	if recorder.request == nil && len(own.requests) > 0 {
		return own.requests[len(own.requests)-1]
	}
	return recorder.request
}

// Sent is called for a request that goes to a RoundTripper, and so to no recorder.
func Sent(identity any) {
	withRunning(func(test *Test) {
		test.unpaired = slices.DeleteFunc(test.unpaired, func(it *Request) bool { return it.Identity == identity })
	})
}

// Serves is called whenever net/http passes the recorder and a request on. The first call has the test's own request.
func (recorder *Recorder) Serves(request *Request) {
	withRunning(func(test *Test) {
		if recorder.isRequestCertain {
			return
		}
		if made := slices.IndexFunc(test.requests, func(it *Request) bool { return it.Identity == request.Identity }); made >= 0 {
			request.Body = test.requests[made].Body
		}
		recorder.request, recorder.isRequestCertain, test.served = request, true, request
		test.requestOf(recorder)
	})
}

// ServedURL is that of the latest request for a recorder, before any prefix was stripped.
func ServedURL() (url string) {
	withRunning(func(test *Test) {
		if test.served != nil {
			_, url, _ = test.served.Describe()
		}
	})
	return url
}
