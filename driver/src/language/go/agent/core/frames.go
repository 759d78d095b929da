// Tells from the stack which lines of the client and of the tests have led to a hook.

package sysinfo

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
)

type frame struct {
	// The path from the working folder. It is empty for a library.
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`
	// The function's name with its package.
	fullName string
}

func (at frame) isTest() bool {
	return strings.HasSuffix(at.File, "_test.go") || slices.Contains(settings.Helpers, at.File)
}

func (at frame) isUsers() bool  { return at.File != "" }
func (at frame) isClient() bool { return at.isUsers() && !at.isTest() }

// Unlike os.Getwd, this gives a path without links.
var startFolder = must(syscall.Getwd())

func must(text string, _ error) string { return text }

// The module's path and its folder. Under -trimpath, a file's name has the first in place of the second.
var module = sync.OnceValues(func() (path, folder string) {
	for folder = startFolder; len(folder) > 1; folder = filepath.Dir(folder) {
		text, _ := os.ReadFile(folder + "/go.mod")
		if found := regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`).FindSubmatch(text); found != nil {
			return string(found[1]), folder
		}
	}
	return "", ""
})

// The folder of the standard library, with a slash. Under -trimpath no name has it.
var standardLibrary = func() string {
	_, own, _, _ := runtime.Caller(0)
	return filepath.Dir(filepath.Dir(filepath.Dir(own))) + "/"
}()

// The result of usersFile for each name that it was given.
var usersFiles sync.Map

// usersFile gives the path from the working folder of a file that the compiler has named, or nothing for a library's.
func usersFile(name string) string {
	if known, ok := usersFiles.Load(name); ok {
		return known.(string)
	}
	path := name
	if !filepath.IsAbs(name) {
		prefix, folder := module()
		inside, _ := strings.CutPrefix(name, prefix+"/")
		if path = folder + "/" + inside; inside == name {
			path = ""
		}
	}
	if strings.HasPrefix(name, standardLibrary) || strings.Contains(name, "@v") {
		path = ""
	} else if !strings.HasPrefix(path, settings.WorkingFolder+"/") {
		// Go names a file by the path that the user came by, which may have links.
		path = must(filepath.EvalSymlinks(path))
	}
	path, isInside := strings.CutPrefix(path, settings.WorkingFolder+"/")
	if !isInside || strings.Contains("/"+path, "/vendor/") {
		path = ""
	}
	usersFiles.Store(name, path)
	return path
}

// stack gives the frames of the calling goroutine, the innermost first.
func stack() []frame {
	var counters [96]uintptr
	all := make([]frame, runtime.Callers(2, counters[:]))
	for position := range all {
		all[position] = frameAt(counters[position])
	}
	return all
}

// The result of frameAt for each program counter that it was given.
var knownFrames sync.Map

func frameAt(counter uintptr) frame {
	if known, ok := knownFrames.Load(counter); ok {
		return known.(frame)
	}
	found, _ := runtime.CallersFrames([]uintptr{counter}).Next()
	at := frame{File: usersFile(found.File), Line: found.Line, fullName: found.Function}
	if at.isUsers() {
		at.Function = shortName(found.Function)
	}
	knownFrames.Store(counter, at)
	return at
}

var decorations = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*/)?[^.]*\.|[(*)]|\[\.\.\.\]|\.func\d.*|-range\d.*`)
})

// shortName makes Client.Do of example.com/shop.(*Client).Do.func1.
func shortName(function string) string { return decorations().ReplaceAllString(function, "") }

func only(frames []frame, isWanted func(frame) bool) []frame {
	wanted := []frame{}
	for _, at := range frames {
		if isWanted(at) {
			wanted = append(wanted, at)
		}
	}
	return wanted
}

// nearest gives the innermost of the user's frames, or else an empty one.
func nearest(frames []frame) frame {
	return append(only(frames, frame.isUsers), frame{})[0]
}

// named gives a predicate for the frames of these functions.
func named(functions ...string) func(frame) bool {
	return func(at frame) bool { return slices.Contains(functions, at.fullName) }
}

// isServing says whether the code runs as the tests' server, and so is no client even if it is in the client's files.
func isServing(frames []frame) bool {
	return slices.ContainsFunc(frames, func(at frame) bool { return strings.HasSuffix(at.fullName, ".ServeHTTP") })
}
