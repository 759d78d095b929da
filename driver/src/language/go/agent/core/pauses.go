// Cuts short the back-off with which a client answers an error status, and a loop of requests that has no end.
//
// The first run notes which tests back off unmutated. A process that runs selected tests shortens those pauses too,
// unless the test was seen to fail without them. The user's own command always waits them out.

package sysinfo

import (
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	shortestBackOff = 10 * time.Millisecond
	mostBackOffs    = 2000
	// A test that makes fewer requests than the first number unmutated is stopped at the second.
	manyRequests, mostRequests = 10, 200
	// The starts of the lines in the file of pauses. The name of a test follows.
	backsOff, needsPauses, asksOften = "go backs-off ", "go needs-pauses ", "go asks-often "
)

var isUnmutated = os.Getenv("HTTPMUT_MUTANT") == "baseline"

func init() {
	if IsRunner {
		time.HttpmutShorten = shorten
	}
}

var knownPauses = sync.OnceValue(func() []string {
	text, _ := os.ReadFile(settings.Pauses)
	return strings.Split(string(text), "\n")
})

func rememberPause(line string) {
	if file, err := os.OpenFile(settings.Pauses, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = file.WriteString(line + "\n")
		_ = file.Close()
	}
}

// backingOff gives the test whose client is about to pause after an error status, or nil.
func backingOff() (found *Test) {
	withRunning(func(test *Test) {
		if test != outsideTests && test.mayBackOff && test.backOffs < mostBackOffs {
			found = test
		}
	})
	if found == nil {
		return nil
	}
	frames := stack()
	position := slices.IndexFunc(frames, frame.isClient)
	// A timer of net/http's is a time limit.
	isOfHTTP := func(at frame) bool { return strings.HasPrefix(at.fullName, "net/http.") }
	caller := slices.IndexFunc(frames, func(at frame) bool {
		return !strings.HasPrefix(at.fullName, "time.") && !strings.HasPrefix(at.fullName, "internal/sysinfo.")
	})
	if position < 0 || nearest(frames).isTest() || isOfHTTP(frames[caller]) {
		return nil
	}
	withRunning(func(test *Test) {
		// The client must still be in the call that got the error.
		if test != found || !slices.Equal(only(frames, frame.isTest), test.testLines) {
			found = nil
		} else {
			test.mayBackOff, test.backOffs = false, test.backOffs+1
		}
	})
	return found
}

func shorten(pause time.Duration) time.Duration {
	if pause < shortestBackOff {
		return pause
	}
	test := backingOff()
	if test == nil {
		return pause
	}
	isUsual := slices.Contains(knownPauses(), backsOff+test.name)
	switch {
	case isUnmutated && !IsSelecting:
		rememberPause(backsOff + test.name)
		return pause
	case isUsual && (!IsSelecting || slices.Contains(knownPauses(), needsPauses+test.name)):
		return pause
	case isUnmutated || !isUsual:
		note("paused", object{"test": test.name})
	}
	return time.Microsecond
}

// countRequest fails the running test if a change has made its client ask again and again. A goroutine can't be
// stopped, so that ends the process, and the driver starts another for the remaining tests.
func countRequest() {
	var asking *Test
	var count int
	withRunning(func(test *Test) {
		if test != outsideTests {
			test.roundTrips++
			asking, count = test, test.roundTrips
		}
	})
	if isUnmutated && count == manyRequests {
		rememberPause(asksOften + asking.name)
	}
	if isUnmutated || count != mostRequests || slices.Contains(knownPauses(), asksOften+asking.name) {
		return
	}
	const message = "httpmut has ended the test, since its client keeps asking"
	note("paused", object{"test": asking.name})
	asking.Fail(message, false)
	asking.End("failed", 0)
	_, _ = os.Stderr.WriteString(asking.name + ": " + message + "\n")
	os.Exit(1)
}
