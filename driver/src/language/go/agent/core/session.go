// httpmut's agent for Go. `docs/agent.md` describes its protocol.
//
// An overlay adds the files of this folder to the standard library's internal/sysinfo, because `go vet` refuses a
// package that has no folder on disk. The hooks in the other folders call them.
//
// This file knows what the process has been asked for, and which test is running.

package sysinfo

import (
	"encoding/json"
	"os"
	"sync"
)

// The variables are read now, because tests change them.
var (
	logPath    = os.Getenv("HTTPMUT_LOG")
	slotFolder = os.Getenv("HTTPMUT_SLOT")
	isTapping  = os.Getenv("HTTPMUT_TAPS") != ""
	// IsSelecting says whether httpmut has started the test binary directly, to run only some tests.
	IsSelecting = os.Getenv("HTTPMUT_SELECT") == "go"
)

var settings = func() (own struct {
	WorkingFolder string `json:"working_folder"`
	// The files that belong to the tests, although their names don't end in _test.go.
	Helpers []string
	// The file in which the agents remember the pauses of the unmutated tests.
	Pauses string
	// With this in the upper half of its descriptor, a system call passes httpmut's seccomp filter.
	Pass uint64
}) {
	readFile(os.Getenv("HTTPMUT_GO_AGENT"), &own)
	return own
}()

// IsActive is false in a program that the tests have built, and started without httpmut's variables.
var IsActive = logPath != "" && settings.WorkingFolder != ""

// TakesTurns says whether only one test may run at a time, so that each response has one test.
func TakesTurns() bool { return isTapping || IsSelecting || tracer.folder != "" }

// A Test is a top-level test with its subtests.
type Test struct {
	name string

	// These describe the latest response that the test's client has had.
	hasCalledClient bool
	status          int
	callers         []frame
	// The decodes that have failed since then, with no success after them.
	failedDecodes []failedDecode

	// Whether the latest response is an error that no pause has followed yet, and the test's lines that led to it.
	mayBackOff bool
	testLines  []frame
	backOffs   int
	roundTrips int

	pairing

	// The responses whose bodies have not ended.
	openBodies []*body
	// For each piece of a document that was given to a custom decoder, where it is in the document.
	pieces map[string][]location
	// The piece that was last decoded.
	latestPiece string
	// The JSON that the client has written itself.
	written map[string]bool

	failure *failure
}

// The lock guards the running test, and the fields of every Test.
var (
	lock         sync.Mutex
	outsideTests = &Test{}
	running      = outsideTests
)

func withRunning(work func(*Test)) {
	lock.Lock()
	defer lock.Unlock()
	work(running)
}

// hasMark gives a function that says whether the driver has put a file of this name beside the taps' socket.
func hasMark(name string) func() bool {
	return sync.OnceValue(func() bool {
		_, err := os.Stat(slotFolder + "/tap/" + name)
		return isTapping && err == nil
	})
}

// An object is a message, a note or a part of one.
type object = map[string]any

func encode(value any) []byte {
	text, _ := json.HttpmutMarshal(value)
	return append(text, '\n')
}

func readFile(path string, into any) {
	if text, err := os.ReadFile(path); err == nil {
		_ = json.HttpmutUnmarshal(text, into)
	}
}

var log struct {
	sync.Once
	file *os.File
}

func appendToLog(line []byte) {
	log.Do(func() { log.file, _ = os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND, 0) })
	_, _ = log.file.Write(line)
}

func note(kind string, fields object) {
	fields["plugin"], fields["process"], fields["note"] = "go", os.Getpid(), kind
	appendToLog(append([]byte("N "), encode(fields)...))
}
