// Follows a document into the value that it is decoded to, and notes which struct takes each object.

package sysinfo

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// A rawValue is what the agent itself decodes into.
type rawValue []byte

func (raw *rawValue) UnmarshalJSON(data []byte) error {
	*raw = slices.Clone(data)
	return nil
}

// A member is a property of an object, or an element of a list with its position as its key.
type member struct {
	key   string
	value rawValue
}

// split gives nothing for a scalar.
func split(data []byte) (members []member, isObject bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	opening, _ := decoder.Token()
	isObject = opening == json.Delim('{')
	for (isObject || opening == json.Delim('[')) && decoder.More() {
		next := member{key: strconv.Itoa(len(members))}
		if isObject {
			key, _ := decoder.Token()
			next.key, _ = key.(string)
		}
		if decoder.HttpmutDecode(&next.value) != nil {
			return nil, false
		}
		members = append(members, next)
	}
	return members, isObject
}

// join leaves out the members that have no value.
func join(members []member, isObject bool) []byte {
	var parts [][]byte
	for _, own := range members {
		if own.value != nil && isObject {
			parts = append(parts, slices.Concat(encode(own.key), []byte(":"), own.value))
		} else if own.value != nil {
			parts = append(parts, own.value)
		}
	}
	brackets := []byte("[]")
	if isObject {
		brackets = []byte("{}")
	}
	return slices.Concat(brackets[:1], bytes.Join(parts, []byte(",")), brackets[1:])
}

type field struct {
	Name string `json:"name"`
	// This is empty for a field that the decoder never fills.
	Keys []string `json:"keys"`

	model string
	kind  reflect.Type
	index []int
}

// A layout has a struct and those that it embeds.
type layout struct {
	// The ids of their models.
	models []string
	// The fields that take a key, the outermost first.
	fields []field
}

var layouts sync.Map

func layoutOf(kind reflect.Type) layout {
	if known, ok := layouts.Load(kind); ok {
		return known.(layout)
	}
	var own layout
	// Of two fields with one key, the outer one gets the value.
	taken, seen := map[string]bool{}, map[reflect.Type]bool{kind: true}
	for structs := []field{{kind: kind}}; len(structs) > 0; structs = structs[1:] {
		outer := structs[0]
		fields := make([]field, outer.kind.NumField())
		for position := range fields {
			declared := outer.kind.Field(position)
			tag := declared.Tag.Get("json")
			key, _, _ := strings.Cut(tag, ",")
			inner, index := declared.Type, append(slices.Clone(outer.index), position)
			fields[position] = field{Name: declared.Name, Keys: []string{}, kind: inner, index: index}
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			isEmbedded := declared.Anonymous && inner.Kind() == reflect.Struct
			if isEmbedded && key == "" {
				if !seen[inner] {
					seen[inner], structs = true, append(structs, field{kind: inner, index: index})
				}
				continue
			}
			if key == "" {
				key = declared.Name
			}
			if tag != "-" && (declared.IsExported() || isEmbedded) && !taken[key] {
				taken[key], fields[position].Keys = true, []string{key}
			}
		}
		name, _, _ := strings.Cut(outer.kind.Name(), "[")
		model := object{"home": outer.kind.PkgPath(), "name": name, "fields": fields, "ignores_case": true, "can_be_handed": true}
		id := hash(encode(model))
		model["id"], own.models = id, append(own.models, id)
		trace("model", frame{}, model)
		for _, one := range fields {
			if one.model = id; len(one.Keys) > 0 {
				own.fields = append(own.fields, one)
			}
		}
	}
	layouts.Store(kind, own)
	return own
}

// fieldFor gives nil if no field takes the key.
func (own layout) fieldFor(key string) *field {
	for _, isSame := range []func(string, string) bool{func(one, other string) bool { return one == other }, strings.EqualFold} {
		if position := slices.IndexFunc(own.fields, func(one field) bool { return isSame(one.Keys[0], key) }); position >= 0 {
			return &own.fields[position]
		}
	}
	return nil
}

// How many objects have gone into a struct, and how many lists of structs have been empty.
var bindings atomic.Int64

var unmarshaler, rawMessage = reflect.TypeFor[json.Unmarshaler](), reflect.TypeFor[json.RawMessage]()

type walker struct {
	// Where the decoded text is in the documents.
	roots  []location
	caller frame
	lines  []frame
	// Whether the text, or each element of it, is kept as it is, to be decoded later.
	keepsRaw bool
}

// value follows data into a target of this kind, and gives the data that the decoder is to get. The target is
// the zero Value where the decoder has yet to make it.
func (walk *walker) value(data []byte, kind reflect.Type, target reflect.Value, pointer string) []byte {
	if !isContainer(data) {
		return data
	}
	for kind.Kind() == reflect.Pointer || kind.Kind() == reflect.Interface {
		if target.IsValid() {
			target = target.Elem()
		}
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		} else if target.Kind() == reflect.Pointer && target.Type().Elem() != kind {
			// The decoder fills what an interface points to.
			kind = target.Type()
		} else {
			return data
		}
	}
	if reflect.PointerTo(kind).Implements(unmarshaler) {
		walk.keepsRaw = walk.keepsRaw || kind == rawMessage && strings.Trim(pointer, "/0123456789") == ""
		walk.rememberPiece(data, pointer)
		return data
	}

	members, isObject := split(data)
	var fields layout
	switch {
	case kind.Kind() == reflect.Struct && isObject:
		fields = layoutOf(kind)
		walk.bind(fields, pointer)
	case kind.Kind() != reflect.Slice && kind.Kind() != reflect.Array && kind.Kind() != reflect.Map:
		return data
	case len(members) == 0:
		bindings.Add(1)
	}
	hasChanged := false
	for position, own := range members {
		inside := pointer + "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(own.key)
		changed := []byte(own.value)
		if kind.Kind() != reflect.Struct {
			changed = walk.value(changed, kind.Elem(), reflect.Value{}, inside)
		} else if taker := fields.fieldFor(own.key); taker != nil {
			var inner reflect.Value
			if target.IsValid() {
				inner, _ = target.FieldByIndexErr(taker.index)
			}
			changed = walk.value(handField(taker, changed), taker.kind, inner, inside)
		}
		hasChanged, members[position].value = hasChanged || !bytes.Equal(changed, own.value), changed
	}
	if hasChanged {
		return join(members, isObject)
	}
	return data
}

func (walk *walker) bind(fields layout, pointer string) {
	bindings.Add(1)
	for _, root := range walk.roots {
		for _, model := range fields.models {
			trace("bound", walk.caller, object{"model": model, "document": root.document, "pointer": root.pointer + pointer, "lines": walk.lines})
		}
	}
}

// rememberPiece lets a later decode of the same text be placed in its document.
func (walk *walker) rememberPiece(data []byte, pointer string) {
	withRunning(func(test *Test) {
		if test.pieces == nil {
			test.pieces = map[string][]location{}
		}
		text := string(bytes.TrimSpace(data))
		for _, root := range walk.roots {
			if place := (location{root.document, root.pointer + pointer}); !slices.Contains(test.pieces[text], place) {
				test.pieces[text] = append(test.pieces[text], place)
			}
		}
	})
}
