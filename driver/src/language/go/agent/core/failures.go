// Describes why a test has failed.
//
// A client in Go throws nothing. It returns an error, and the test reports that just as it reports a wrong value.
// So the condition around the report tells the two apart.

package sysinfo

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	messageLimit = 4000
	// The values that a test has compared may be in any part of a long message.
	codeLimit = 64 << 10
)

type failure struct {
	raised string
	thrown object
	// All that the test has said with its failures.
	messages []string
}

func (own *failure) describe(fields object) {
	code := strings.Join(own.messages, "\n")
	fields["raised"] = own.raised[:min(len(own.raised), messageLimit)]
	fields["code"], fields["thrown"] = code[:min(len(code), codeLimit)], own.thrown
}

// Fail is called whenever the test or a subtest reports a failure. hasError says whether the report has an error in it.
// The first failure decides the answer.
func (test *Test) Fail(message string, hasError bool) {
	frames := only(stack(), frame.isUsers)
	withRunning(func(*Test) {
		if test.failure == nil {
			test.failure = test.explain(message, hasError, frames)
		}
		test.failure.messages = append(test.failure.messages, message)
	})
}

// Panic is called by a deferred function, while the stack still has the frames that panicked.
func (test *Test) Panic(value any) {
	frames, message := stack(), fmt.Sprint(value)
	frames = frames[slices.IndexFunc(frames, named("runtime.gopanic"))+1:]
	withRunning(func(*Test) {
		if test.failure == nil {
			test.failure = &failure{raised: "panic: " + message, thrown: object{"type": "panic", "frames": frames}}
		}
	})
}

func (test *Test) explain(message string, hasError bool, frames []frame) *failure {
	wantedNoError := test.hasCalledClient && len(frames) > 0 && reportsError(frames, hasError)
	isError := test.status >= 400
	// A client that names the status has made an error of its own from the decoder's.
	namesStatus := isError && strings.Contains(message, strconv.Itoa(test.status))
	shown := slices.IndexFunc(test.failedDecodes, func(it failedDecode) bool { return strings.Contains(message, it.err.Error()) })
	switch {
	case shown >= 0 && !namesStatus || wantedNoError && test.failedDecodes != nil && !isError:
		failed := test.failedDecodes[max(shown, 0)]
		kind := strings.TrimPrefix(fmt.Sprintf("%T", failed.err), "*")
		kind = strings.Replace(kind, "errors.errorString", "error", 1)
		thrown := object{"type": kind, "frames": failed.lines, "displaces_expected": !wantedNoError}
		return &failure{raised: kind + ": " + failed.err.Error(), thrown: thrown}
	case wantedNoError:
		return &failure{raised: "error: " + message, thrown: object{"type": "error", "by": "return", "frames": test.callers}}
	}
	place := ""
	if len(frames) > 0 {
		at := frames[len(frames)-1]
		place = fmt.Sprintf("%s:%d: ", at.File, at.Line)
	}
	thrown := object{"type": "failure", "message": message, "by": "assertion", "frames": only(frames, frame.isTest)}
	return &failure{raised: place + message, thrown: thrown}
}

var errorChecks = sync.OnceValue(func() (own struct{ call, condition *regexp.Regexp }) {
	const name = `(e|\w*[eE]rr\w*|[\w.]+\.Err\(\))`
	own.call = regexp.MustCompile(`\b(NoErr\w*|NilError\w*)\(|\b(Nil|IsNil|Ok)f?\((\w+, *)?` + name + `[,)]|` +
		`\(` + name + `, *\w+\.(IsNil|ShouldBeNil)\b|Not\w*\(HaveOccurred|\(Succeed\(|\(err\)\.\w+\(BeNil`)
	own.condition = regexp.MustCompile(`(?:if|;|(\|\|)) ` + name + ` != nil (?:\{|(\|\|))`)
	return own
})

// reportsError says whether the test has failed at the first of frames because it wanted no error, and got one.
func reportsError(frames []frame, hasError bool) bool {
	line, around := lineAndBlock(frames[0])
	found := errorChecks().condition.FindStringSubmatch(line + "\n" + around)
	// With another condition beside it, only the report shows which one held.
	if found != nil && (hasError || found[1]+found[3] == "") {
		return true
	}
	return slices.ContainsFunc(frames[:min(len(frames), 2)], func(at frame) bool {
		line, _ := lineAndBlock(at)
		return errorChecks().call.MatchString(line)
	})
}

// The lines of the user's files that have been read. The lock guards this.
var sources = map[string][]string{}

// lineAndBlock gives the text of a line, and of the line that opens its block.
func lineAndBlock(at frame) (line, around string) {
	if sources[at.File] == nil {
		text, _ := os.ReadFile(settings.WorkingFolder + "/" + at.File)
		sources[at.File] = strings.Split(string(text), "\n")
	}
	lines := sources[at.File]
	if at.Line < 1 || at.Line > len(lines) {
		return "", ""
	}
	indent := func(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }
	line = lines[at.Line-1]
	for above := at.Line - 2; above >= 0; above-- {
		if strings.TrimSpace(lines[above]) != "" && indent(lines[above]) < indent(line) {
			return line, lines[above]
		}
	}
	return line, ""
}
