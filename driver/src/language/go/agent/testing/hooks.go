// The hooks in testing. The overlay has the runner call these as it starts, and as each test begins, waits and fails.

package testing

import (
	agent "internal/sysinfo"
	"slices"
	"strings"
	"sync"
	"time"
)

// The state of a test or a subtest.
type httpmutState struct {
	// That of the top-level test.
	test    *agent.Test
	parent  *httpmutState
	subtest string
	// What the test has last logged, and whether that has an error in it.
	message  string
	hasError bool
	// These count the direct subtests.
	subtests, skipped int
	began             time.Time
	waited            time.Duration
}

var httpmut struct {
	sync.Mutex
	states map[*common]*httpmutState
	// The test or subtest whose turn it is.
	running *httpmutState
}

func httpmutWith(c *common, work func(*httpmutState)) {
	httpmut.Lock()
	defer httpmut.Unlock()
	if state := httpmut.states[c]; state != nil {
		work(state)
	}
}

func httpmutMainStart() {
	if agent.IsRunner {
		httpmut.states = map[*common]*httpmutState{}
		agent.BeginSession()
	}
}

// httpmutPrepare is called once the flags have been parsed.
func httpmutPrepare(m *M) {
	if !agent.IsRunner {
		return
	}
	if agent.TakesTurns() {
		*parallel = 1
	}
	isRequested := agent.Requested()
	m.tests = slices.DeleteFunc(m.tests, func(it InternalTest) bool { return !isRequested(it.Name) })
	m.examples = slices.DeleteFunc(m.examples, func(it InternalExample) bool { return !isRequested(it.Name) })
	m.fuzzTargets = slices.DeleteFunc(m.fuzzTargets, func(it InternalFuzzTarget) bool { return !isRequested(it.Name) })
}

func httpmutBegin(c *common) {
	if httpmut.states == nil || c.name == "" {
		return
	}
	httpmut.Lock()
	defer httpmut.Unlock()
	state := &httpmutState{parent: httpmut.states[c.parent], began: time.Now()}
	httpmut.states[c], httpmut.running = state, state
	if state.parent == nil {
		state.test = agent.Start(c.name)
	} else {
		state.test = state.parent.test
		_, state.subtest, _ = strings.Cut(c.name, "/")
		state.test.Resume(state.subtest)
	}
	// The first clean-up runs last, when the subtests have ended too.
	c.Cleanup(func() { httpmutEnd(c, c.Failed(), c.Skipped()) })
}

func httpmutEnd(c *common, hasFailed, isSkipped bool) {
	httpmutWith(c, func(state *httpmutState) {
		delete(httpmut.states, c)
		if state.parent != nil {
			if state.parent.subtests++; isSkipped {
				state.parent.skipped++
			}
			state.giveTurnToParent()
			return
		}
		outcome := "passed"
		if hasFailed {
			outcome = "failed"
		} else if isSkipped || state.subtests > 0 && state.subtests == state.skipped {
			outcome = "skipped"
		}
		state.test.End(outcome, time.Since(state.began)-state.waited)
	})
}

func (state *httpmutState) giveTurnToParent() {
	if httpmut.running == state {
		httpmut.running = state.parent
		state.test.Resume(state.parent.subtest)
	}
}

// httpmutWait is called as a parallel test starts to wait. The result is called when its turn has come.
func httpmutWait(c *common) func() {
	since := time.Now()
	httpmutWith(c, func(state *httpmutState) {
		if state.parent == nil {
			state.test.Pause()
		} else {
			state.giveTurnToParent()
		}
	})
	return func() {
		httpmutWith(c, func(state *httpmutState) {
			httpmut.running, state.waited = state, time.Since(since)
			state.test.Resume(state.subtest)
		})
	}
}

func httpmutLog(c *common, message string) {
	httpmutWith(c, func(state *httpmutState) { state.message = strings.TrimSpace(message) })
}

// httpmutReport is called with the arguments of Error, Fatal and their like.
func httpmutReport(c *common, arguments []any) {
	hasError := slices.ContainsFunc(arguments, func(it any) bool { _, isError := it.(error); return isError })
	httpmutWith(c, func(state *httpmutState) { state.hasError = hasError })
}

func httpmutFail(c *common) {
	httpmutWith(c, func(state *httpmutState) {
		state.test.Fail(state.message, state.hasError)
		state.message, state.hasError = "", false
	})
}

// httpmutRecover keeps a panic from ending the other tests that httpmut has asked for.
func httpmutRecover(c *common) {
	if httpmut.states == nil || c.name == "" {
		return
	}
	value := recover()
	if value == nil {
		return
	}
	httpmutWith(c, func(state *httpmutState) { state.test.Panic(value) })
	if !agent.IsSelecting {
		panic(value)
	}
	c.Errorf("panic: %v", value)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finished = true
}

func runExample(example InternalExample) bool {
	if !agent.IsRunner {
		return httpmutRunExample(example)
	}
	test, began, outcome := agent.Start(example.Name), time.Now(), "passed"
	hasPassed := httpmutRunExample(example)
	if !hasPassed {
		outcome = "failed"
		test.Fail("the example's output differs", false)
	}
	test.End(outcome, time.Since(began))
	return hasPassed
}

// HttpmutWatch is called by the test files that `httpmut-drive suggest` serves.
func (c *common) HttpmutWatch(file, point int, names string, variables ...any) {
	var test *agent.Test
	httpmutWith(c, func(state *httpmutState) { test = state.test })
	if test != nil {
		test.Watch(file, point, names, variables)
	}
}
