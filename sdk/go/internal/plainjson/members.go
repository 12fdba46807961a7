package plainjson

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Member is a field of a struct, as encoding/json sees it.
type Member struct {
	Name string
	Type reflect.Type
	// Offset counts from the start of the outermost struct. It is void if Indirect.
	Offset uintptr
	// Indirect tells that the field is reached through an embedded pointer.
	Indirect bool
	// Omissible stands for the options omitempty and omitzero, and Quoted for the option string.
	Omissible, Quoted bool

	// Of the fields with one name, the one of the lowest rank counts. A tie counts for none.
	rank int
}

var converters = []reflect.Type{
	reflect.TypeFor[json.Marshaler](),
	reflect.TypeFor[json.Unmarshaler](),
	reflect.TypeFor[encoding.TextMarshaler](),
	reflect.TypeFor[encoding.TextUnmarshaler](),
}

// ConvertsItself reports whether a type has its own way to or from JSON.
func ConvertsItself(typ reflect.Type) bool {
	return typ == reflect.TypeFor[json.Number]() ||
		slices.ContainsFunc(converters, reflect.PointerTo(typ).Implements)
}

// IsObject reports whether a type is a struct whose JSON is made of its Members.
func IsObject(typ reflect.Type) bool {
	return typ.Kind() == reflect.Struct && !ConvertsItself(typ)
}

// Members lists the members of a struct, with those of the structs that it embeds.
func Members(typ reflect.Type) []Member {
	all := candidates(typ, nil)
	var members []Member
	for i, member := range all {
		beats := func(other Member) bool { return other.Name == member.Name && other.rank <= member.rank }
		if !slices.ContainsFunc(all[:i], beats) && !slices.ContainsFunc(all[i+1:], beats) {
			members = append(members, member)
		}
	}
	return members
}

// CheckExported refuses a type that holds, at any depth, a field that JSON would leave out in silence.
func CheckExported(typ reflect.Type) error { return checkExported(typ, map[reflect.Type]bool{}) }

func checkExported(typ reflect.Type, seen map[reflect.Type]bool) error {
	if seen[typ] || ConvertsItself(typ) {
		return nil
	}
	seen[typ] = true
	switch typ.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return checkExported(typ.Elem(), seen)
	case reflect.Struct:
		for field := range typ.Fields() {
			if field.Name == "_" || field.Tag.Get("json") == "-" {
				continue
			}
			if !field.IsExported() && !embedsStruct(field) {
				return fmt.Errorf("JSON cannot reach the field %s of %v; export it, or tag it `json:\"-\"`", field.Name, typ)
			}
			if err := checkExported(field.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

func embedsStruct(field reflect.StructField) bool {
	inner := field.Type
	if inner.Kind() == reflect.Pointer {
		inner = inner.Elem()
	}
	return field.Anonymous && inner.Kind() == reflect.Struct
}

func candidates(typ reflect.Type, outer []reflect.Type) []Member {
	if slices.Contains(outer, typ) {
		return nil
	}
	var members []Member
	for field := range typ.Fields() {
		inner, tag := field.Type, field.Tag.Get("json")
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if name, _, _ := strings.Cut(tag, ","); field.Anonymous && name == "" && inner.Kind() == reflect.Struct {
			for _, member := range candidates(inner, append(outer, typ)) {
				member.Offset += field.Offset
				member.Indirect = member.Indirect || inner != field.Type
				member.rank += 2
				members = append(members, member)
			}
		} else if member, ok := memberOf(field); ok {
			members = append(members, member)
		}
	}
	return members
}

func memberOf(field reflect.StructField) (Member, bool) {
	tag := field.Tag.Get("json")
	words := strings.Split(tag, ",")
	member := Member{
		Name:      words[0],
		Type:      field.Type,
		Offset:    field.Offset,
		Omissible: slices.Contains(words[1:], "omitempty") || slices.Contains(words[1:], "omitzero"),
		Quoted:    slices.Contains(words[1:], "string"),
	}
	if member.Name == "" {
		member.Name, member.rank = field.Name, 1
	}
	return member, tag != "-" && field.IsExported()
}
