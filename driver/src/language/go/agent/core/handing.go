// Hands a wrong value to one field or one line, which the rest of the client doesn't get.

package sysinfo

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"sync"
)

type handedRead struct {
	Test      *string
	File, Key string
	Line      int
	Member    struct{ Name, Model string }
	Edits     []edit
	Proof     string
}

type edit struct {
	Path     []string
	From, To *string
}

var handedReads = sync.OnceValue(func() (all []handedRead) {
	text, _ := os.ReadFile(filepath.Join(filepath.Dir(logPath), "served-handed"))
	for _, line := range bytes.Split(text, []byte("\n")) {
		var read handedRead
		if tracer.IsHanding && json.HttpmutUnmarshal(line, &read) == nil {
			all = append(all, read)
		}
	}
	return all
})

// hand gives the JSON that a read is to get in place of value, or nil if its key is to be missing.
func hand(value []byte, isMeant func(*handedRead) bool) []byte {
	var name string
	withRunning(func(test *Test) { name = test.name })
	reads := handedReads()
	for position := range reads {
		if read := &reads[position]; isMeant(read) && (read.Test == nil || *read.Test == name) {
			appendToLog([]byte(read.Proof + "\n"))
			for _, change := range read.Edits {
				value = change.apply(value, change.Path)
			}
		}
	}
	return value
}

func handField(taker *field, value []byte) []byte {
	return hand(value, func(read *handedRead) bool { return read.Member.Model == taker.model && read.Member.Name == taker.Name })
}

func handHeader(at frame, key string, values []string) []string {
	if len(values) == 0 {
		return values
	}
	handed := hand(encode(values[0]), func(read *handedRead) bool { return read.Line == at.Line && read.File == at.File && read.Key == key })
	var text *string
	if json.HttpmutUnmarshal(handed, &text) != nil || text == nil {
		return nil
	}
	return append([]string{*text}, values[1:]...)
}

func (change edit) apply(value []byte, path []string) []byte {
	if len(path) == 0 {
		if change.From != nil && !reflect.DeepEqual(meaning(value), meaning([]byte(*change.From))) {
			return value
		} else if change.To == nil {
			return nil
		}
		return []byte(*change.To)
	}
	if !isContainer(value) {
		return value
	}
	members, isObject := split(value)
	if path[0] == "-" {
		members = append(members, member{key: "-"})
	}
	for position, own := range members {
		if own.key == path[0] {
			members[position].value = change.apply(own.value, path[1:])
		}
	}
	return join(members, isObject)
}

func meaning(text []byte) (value any) {
	_ = json.HttpmutUnmarshal(text, &value)
	return value
}
