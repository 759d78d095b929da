// Chooses the tests to run, and notes what each did.

package sysinfo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// What stands before the name of each test, to tell it from those of other packages.
var label = func() string {
	if folder, isInside := strings.CutPrefix(startFolder, settings.WorkingFolder+"/"); isInside {
		return folder + "::"
	}
	return ""
}()

// IsRunner is false in a test binary that a test has started.
var IsRunner = IsActive && os.Getenv("HTTPMUT_RUNNER") == ""

// BeginSession is called before TestMain.
func BeginSession() {
	_ = os.Setenv("HTTPMUT_RUNNER", "go")
	if isTapping {
		note("owner", object{"name": label})
	}
}

// Requested gives a predicate for the names of the tests that are to run.
func Requested() func(name string) bool {
	var step struct{ Lists [][]string }
	if IsSelecting {
		readFile(filepath.Join(filepath.Dir(logPath), "tests.json"), &step)
	}
	names := map[string]bool{}
	for _, name := range slices.Concat(step.Lists...) {
		names[name] = true
	}
	return func(name string) bool { return step.Lists == nil || names[label+name] }
}

// Start is called as a top-level test begins.
func Start(name string) *Test {
	test := &Test{name: label + name}
	announceAskings()
	note("start", object{"test": test.name})
	if TakesTurns() {
		withRunning(func(*Test) { running = test })
	}
	return test
}

// Resume is called when the test, or the one of its subtests that has this name, takes its turn.
func (test *Test) Resume(subtest string) {
	if TakesTurns() {
		announceAskings()
		note("resume", object{"test": test.name, "subtest": subtest})
		withRunning(func(*Test) { running = test })
	}
}

// Pause is called when a parallel test lets the others go first.
func (test *Test) Pause() {
	if TakesTurns() {
		announceAskings()
		note("stop", object{"test": test.name})
		test.leave()
	}
}

func (test *Test) leave() {
	withRunning(func(current *Test) {
		if current == test {
			running = outsideTests
		}
	})
}

// End takes the outcome passed, failed or skipped.
func (test *Test) End(outcome string, duration time.Duration) {
	fields := object{"test": test.name, "outcome": outcome, "seconds": duration.Seconds()}
	var bodies []*body
	var made []*Recorder
	withRunning(func(*Test) {
		if outcome == "failed" && test.failure != nil {
			test.failure.describe(fields)
		}
		if outcome == "failed" && test.backOffs > 0 && isUnmutated && IsSelecting {
			rememberPause(needsPauses + test.name)
		}
		bodies, test.openBodies, test.pieces, test.written = test.openBodies, nil, nil, nil
		made, test.pairing = test.recorders, pairing{}
	})
	for _, open := range bodies {
		open.finish()
	}
	for _, recorder := range made {
		recorder.forget()
	}
	announceAskings()
	test.leave()
	note("result", fields)
}
