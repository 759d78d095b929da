// Stands between encoding/json and its callers, to see which JSON the client decodes.

package sysinfo

import (
	"bytes"
	"encoding/json"
	"slices"
)

const largestText = 32 << 20

func init() {
	if IsActive {
		json.HttpmutHooks.Decode, json.HttpmutHooks.Failed, json.HttpmutHooks.Encoded = decode, failedToRead, encoded
	}
}

var wantsText = hasMark("wants-text")

// clientsDecode gives the frames of a decode that the client has begun, or nil. isNested says whether the decode is
// part of another one, by way of an UnmarshalJSON.
func clientsDecode() (frames []frame, isNested bool) {
	frames = stack()
	isDecode := named("internal/sysinfo.decode", "internal/sysinfo.failedToRead")
	outermost := frames
	for position, at := range frames {
		if isDecode(at) {
			outermost = frames[position:]
		}
	}
	caller := slices.IndexFunc(outermost, frame.isUsers)
	// A mock may decode the request, in the middle of the client's call.
	if caller < 0 || outermost[caller].isTest() || isServing(frames) || slices.ContainsFunc(outermost[:caller], isRoundTrip) {
		return nil, false
	}
	return frames, len(only(frames, isDecode)) > 1
}

func isContainer(data []byte) bool {
	data = bytes.TrimLeft(data, " \t\r\n")
	return len(data) > 0 && len(data) <= largestText && (data[0] == '{' || data[0] == '[')
}

func decode(data []byte, into any, proceed func([]byte) error) error {
	if _, isOwn := into.(*rawValue); isOwn || !TakesTurns() {
		return proceed(data)
	}
	frames, isNested := clientsDecode()
	if frames == nil {
		return proceed(data)
	}
	if !isNested && isContainer(data) {
		noteParsed(data)
		data = tapText(data, frames)
	}
	err := traceDecode(data, into, frames, isNested, proceed)
	if !isNested {
		noteDecode(err, frames)
	}
	return err
}

// failedToRead is called when a Decoder finds no whole value.
func failedToRead(err error) {
	if frames, isNested := clientsDecode(); frames != nil && !isNested && TakesTurns() {
		noteDecode(err, frames)
		traceFailedRead(frames)
	}
}

type failedDecode struct {
	err   error
	lines []frame
}

func noteDecode(err error, frames []frame) {
	withRunning(func(test *Test) {
		lines := only(frames, frame.isClient)
		if test.hasCalledClient = true; test.status == 0 {
			test.callers = lines
		}
		if test.failedDecodes = append(test.failedDecodes, failedDecode{err, lines}); err == nil {
			test.failedDecodes = nil
		}
	})
}

// tapText offers the driver the JSON of a test that has had no response, as when the client has a transport of its own.
func tapText(data []byte, frames []frame) []byte {
	isOffered := false
	withRunning(func(test *Test) {
		isOffered = test != outsideTests && test.status == 0 && !test.written[string(data)] && test.pieces[string(data)] == nil
	})
	var reply struct{ Text *string }
	if isOffered && wantsText() {
		ask(object{"message": "text", "parser": nearest(frames).File, "text": string(data)}, &reply)
	}
	if reply.Text == nil {
		return data
	}
	return []byte(*reply.Text)
}

// encoded remembers what the client writes, since a copy that it makes by way of JSON is no response.
func encoded(data []byte) {
	if !wantsText() || !nearest(stack()).isClient() {
		return
	}
	withRunning(func(test *Test) {
		if test.written == nil {
			test.written = map[string]bool{}
		}
		test.written[string(data)] = true
	})
}
