// Notes which lines ask for each response and read its headers, and which documents the client decodes.

package sysinfo

import (
	"fmt"
	"hash/fnv"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
)

var tracer = func() (own struct {
	folder    string
	IsHanding bool `json:"is_handing"`
}) {
	own.folder = os.Getenv("HTTPMUT_GO_TRACER")
	if own.folder != "" {
		readFile(own.folder+"/../brief.json", &own)
	}
	return own
}()

var notesFile = sync.OnceValue(func() *os.File {
	file, _ := os.CreateTemp(tracer.folder+"/../notes", "go")
	return file
})

// The notes that have been written, so that a loop doesn't repeat them.
var noted sync.Map

// trace writes a note of the running test. It is about the line at, if that is the client's.
func trace(kind string, at frame, fields object) {
	if tracer.folder == "" || tracer.IsHanding {
		return
	}
	withRunning(func(test *Test) {
		if test != outsideTests && kind != "document" && kind != "model" {
			fields["test"] = test.name
		}
	})
	if at.isClient() {
		fields["file"], fields["line"], fields["function"] = at.File, at.Line, at.Function
	}
	line := encode(object{kind: fields})
	// Responses that look alike are told apart by the order of their requests.
	if _, isRepeated := noted.LoadOrStore(hash(line), true); !isRepeated || kind == "requested" {
		_, _ = notesFile().Write(line)
	}
}

func hash(text []byte) string {
	sum := fnv.New64a()
	sum.Write(text)
	return fmt.Sprintf("%016x", sum.Sum64())
}

func (response *Response) with(fields object) object {
	fields["method"], fields["url"], fields["status"] = response.Method, response.URL, response.Status
	return fields
}

// linesOf gives the client's lines among frames, and the test's line that has called them.
func linesOf(frames []frame) object {
	fields := object{"lines": only(frames, frame.isClient)}
	users := only(frames, frame.isUsers)
	for position, at := range users {
		if position > 0 && at.isTest() && users[position-1].isClient() {
			fields["test_line"] = at.Line
		}
	}
	return fields
}

// Each response, by the address of its header. A response stays here, so that the address is not used again.
var responses sync.Map

// The latest response of each test whose body has been read.
var lastRead sync.Map

func traceRequest(response *Response, frames []frame) {
	if tracer.folder == "" || isServing(frames) {
		return
	}
	if response.Header != nil {
		responses.Store(reflect.ValueOf(response.Header).Pointer(), response)
	}
	fields := linesOf(frames)
	fields["is_status_watched"] = false
	trace("requested", frame{}, response.with(fields))
}

func traceRawRead(response *Response) {
	if tracer.folder == "" {
		return
	}
	withRunning(func(test *Test) { lastRead.Store(test, response) })
	frames := stack()
	// A client drains a body so that its connection can be used again.
	if at := nearest(frames); at.isUsers() && !slices.ContainsFunc(frames, named("io.discard.ReadFrom")) {
		trace("raw", at, response.with(object{"is_buffering": true}))
	}
}

// traceFailedRead notes that the client has tried to decode a body which is no JSON, or is empty.
func traceFailedRead(frames []frame) {
	var response any
	withRunning(func(test *Test) { response, _ = lastRead.Load(test) })
	if response != nil {
		trace("decoded", frame{}, response.(*Response).with(linesOf(frames)))
	}
}

// ReadHeader is called with the values that a header has under a name, and gives those that the caller is to get.
func ReadHeader(header map[string][]string, name string, values []string) []string {
	if tracer.folder == "" {
		return values
	}
	response, isKnown := responses.Load(reflect.ValueOf(header).Pointer())
	if !isKnown {
		return values
	}
	frames := stack()
	caller := frames[slices.IndexFunc(frames, named("net/http.Header.Get", "net/http.Header.Values"))+1]
	if !caller.isUsers() {
		return values
	}
	key, how := strings.ToLower(name), "optional"
	if len(values) == 0 {
		how = "missing"
	}
	trace("head", caller, response.(*Response).with(object{"how": how, "key": key}))
	return handHeader(caller, key, values)
}

// A location is that of a value in a document.
type location struct{ document, pointer string }

// locate gives the places of a text that is a piece of a document, or nil.
func locate(data []byte, isNested bool) (places []location) {
	var latest string
	withRunning(func(test *Test) {
		if places = test.pieces[string(data)]; places != nil {
			test.latestPiece = string(data)
		}
		latest = test.latestPiece
	})
	// An UnmarshalJSON may decode its piece into a map, mend a value, and decode the map's JSON.
	if places == nil && isNested && slices.Equal(keysOf(data), keysOf([]byte(latest))) {
		withRunning(func(test *Test) { places = test.pieces[latest] })
	}
	return places
}

func keysOf(data []byte) (keys []string) {
	members, _ := split(data)
	for _, own := range members {
		keys = append(keys, own.key)
	}
	slices.Sort(keys)
	return keys
}

// traceDecode calls proceed with data, in which a wrong value may have been handed to a field.
func traceDecode(data []byte, into any, frames []frame, isNested bool, proceed func([]byte) error) error {
	if tracer.folder == "" {
		return proceed(data)
	}
	if !isContainer(data) {
		err := proceed(data)
		if err != nil {
			traceFailedRead(frames)
		}
		return err
	}
	walk := walker{caller: nearest(frames), lines: only(frames, frame.isClient)}
	walk.roots = locate(data, isNested)
	isPiece := walk.roots != nil
	if !isPiece {
		walk.roots = []location{{document: hash(data)}}
		trace("document", frame{}, object{"id": walk.roots[0].document, "text": string(data)})
	}
	target, bindingsBefore := reflect.ValueOf(into), bindings.Load()
	if target.IsValid() {
		data = walk.value(data, target.Type(), target, "")
	}
	err := proceed(data)
	// A piece inside a document is the value of a field, which counts already.
	if !isPiece || !isNested && walk.roots[0].pointer == "" {
		// The values escape if no struct has taken them, as when they go into a map.
		isFollowed := bindings.Load() != bindingsBefore || walk.keepsRaw
		trace("parsed", walk.caller, object{"document": walk.roots[0].document, "is_followed": isFollowed})
	}
	return err
}
