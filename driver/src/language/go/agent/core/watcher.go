// Notes the values within reach of a test's variables, for `httpmut-drive suggest`.

package sysinfo

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	mostNodes    = 3000
	mostElements = 4
)

// A reached value is one step from an earlier node.
type reached struct {
	parent any
	step   any
	value  reflect.Value
}

// Watch takes a pointer to each of the variables that have these names.
func (test *Test) Watch(file, point int, names string, variables []any) {
	var waiting []reached
	for position, name := range strings.Fields(names) {
		waiting = append(waiting, reached{nil, object{"variable": name}, reflect.ValueOf(variables[position]).Elem()})
	}
	nodes, seen := [][3]any{}, map[any]bool{}
	for ; len(waiting) > 0 && len(nodes) < mostNodes; waiting = waiting[1:] {
		next := waiting[0]
		value := scalar(next.value)
		if value == nil {
			for _, inner := range inside(next.value, seen) {
				waiting = append(waiting, reached{len(nodes), inner.step, inner.value})
			}
		}
		nodes = append(nodes, [3]any{next.parent, next.step, value})
	}
	appendToLog(append([]byte("N watched "), encode(object{"file": file, "point": point, "test": test.name, "nodes": nodes})...))
}

// scalar gives nil unless the value is nil, or has a type that a literal has by default.
func scalar(value reflect.Value) any {
	switch own := value.Interface().(type) {
	case nil:
		return "null"
	case bool, string, int, float64:
		if value.Kind() != reflect.Interface {
			return literal(own)
		}
	}
	if value.Kind() == reflect.Pointer && value.IsNil() {
		return "null"
	}
	return nil
}

func literal(value any) any {
	switch own := value.(type) {
	case bool:
		return object{"bool": own}
	case int:
		return object{"number": strconv.Itoa(own)}
	case string:
		if utf8.ValidString(own) {
			return object{"string": own}
		}
	case float64:
		text := strconv.FormatFloat(own, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		if !math.IsNaN(own) && !math.IsInf(own, 0) {
			return object{"number": text}
		}
	}
	return nil
}

// A utcTime is what a time's UTC method gives.
type utcTime struct{ time time.Time }

// inside gives the values that are one step from value. seen has the pointers that have been followed.
func inside(value reflect.Value, seen map[any]bool) (all []reached) {
	// The methods of the user's types may panic, as on a nil that they embed.
	defer func() { _ = recover() }()
	add := func(step any, inner reflect.Value) { all = append(all, reached{step: step, value: inner}) }
	by := func(kind, name string, inner any) []reached {
		return []reached{{step: object{kind: name}, value: reflect.ValueOf(inner)}}
	}
	if value.Kind() == reflect.Interface {
		if err, isError := value.Interface().(error); isError && value.Type().Implements(reflect.TypeFor[error]()) {
			return by("call", "Error", err.Error())
		}
		switch own := value.Interface().(type) {
		case bool, string, float64, []any, map[string]any:
			return by("cast", strings.ReplaceAll(fmt.Sprintf("%T", own), " ", ""), own)
		}
		return nil
	}
	switch own := value.Interface().(type) {
	case utcTime:
		return by("call", "String", own.time.String())
	case interface{ UTC() time.Time }:
		return by("call", "UTC", utcTime{own.UTC()})
	case bool, string, int, float64:
		return nil
	}
	switch kind := value.Kind(); {
	case kind == reflect.Bool:
		return by("conversion", "bool", value.Bool())
	case kind == reflect.String:
		return by("conversion", "string", value.String())
	case value.CanInt():
		return by("conversion", "int", int(value.Int()))
	case value.CanUint() && value.Uint() <= math.MaxInt:
		return by("conversion", "int", int(value.Uint()))
	case value.CanFloat():
		return by("conversion", "float64", value.Float())
	case kind == reflect.Pointer && value.Elem().Kind() != reflect.Struct:
		add("pointee", value.Elem())
	case kind == reflect.Pointer:
		if pointer := value.Interface(); !seen[pointer] {
			seen[pointer] = true
			return inside(value.Elem(), seen)
		}
	case kind == reflect.Struct:
		for _, field := range reflect.VisibleFields(value.Type()) {
			inner, err := value.FieldByIndexErr(field.Index)
			isPromoting := field.Anonymous && reflect.Indirect(inner).Kind() == reflect.Struct
			if err == nil && inner.CanInterface() && !isPromoting {
				add(object{"attribute": field.Name}, inner)
			}
		}
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		if text, hasText := value.Interface().(fmt.Stringer); hasText && value.Type() != rawMessage {
			return by("call", "String", text.String())
		}
		add("text", reflect.ValueOf(string(value.Bytes())))
	case kind == reflect.Slice || kind == reflect.Array:
		add("length", reflect.ValueOf(value.Len()))
		for position := 0; position < min(value.Len(), mostElements); position++ {
			add(object{"index": position}, value.Index(position))
		}
	case kind == reflect.Map && value.Type().Key().Kind() == reflect.String:
		add("length", reflect.ValueOf(value.Len()))
		keys := value.MapKeys()
		slices.SortFunc(keys, func(one, other reflect.Value) int { return strings.Compare(one.String(), other.String()) })
		for _, key := range keys {
			add(object{"key": key.String()}, value.MapIndex(key))
		}
	}
	return all
}
