// Package plainjson reads and writes the JSON that all of Rillgate's SDKs share.
//
// It means what encoding/json means, but escapes no more than it must and keeps untyped numbers
// exact. Scalars and structs of scalars take a path that neither reflects nor allocates.
package plainjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"unsafe"
)

// Codec converts the values of one type. It is given each value by its address.
type Codec struct {
	typ reflect.Type
	// A flat value is each part's prefix and scalar, and then the suffix. Any other has no parts.
	parts  []part
	suffix string
}

type part struct {
	prefix string
	offset uintptr
	kind   reflect.Kind
}

// For returns the codec of a type.
func For(typ reflect.Type) *Codec {
	if kind := ScalarKind(typ); kind != reflect.Invalid {
		return &Codec{typ: typ, parts: []part{{kind: kind}}}
	}
	general := &Codec{typ: typ}
	if !IsObject(typ) {
		return general
	}
	flat, separator := &Codec{typ: typ, suffix: "}"}, "{"
	for field := range typ.Fields() {
		member, ok := memberOf(field)
		kind := ScalarKind(field.Type)
		prefix := string(AppendString(nil, member.Name)) + ":"
		if !ok || field.Anonymous || member.Omissible || member.Quoted || kind == reflect.Invalid {
			return general
		}
		flat.parts = append(flat.parts, part{separator + prefix, field.Offset, kind})
		separator = ","
	}
	if len(flat.parts) != len(Members(typ)) {
		return general
	}
	return flat
}

// IsFlat reports whether values are scalars or structs of them, so that a copy shares nothing.
func (c *Codec) IsFlat() bool { return c.parts != nil }

// Append appends the JSON of a value.
func (c *Codec) Append(out []byte, value unsafe.Pointer) ([]byte, error) {
	if !c.IsFlat() {
		return appendAny(out, reflect.NewAt(c.typ, value).Interface())
	}
	for i := range c.parts {
		part := &c.parts[i]
		var err error
		out, err = appendScalar(append(out, part.prefix...), part.kind, unsafe.Add(value, part.offset))
		if err != nil {
			return nil, err
		}
	}
	return append(out, c.suffix...), nil
}

// Read parses JSON into a value, which must be zero.
func (c *Codec) Read(data []byte, value unsafe.Pointer) error {
	if c.IsFlat() && c.readFlat(data, value) {
		return nil
	}
	target := reflect.NewAt(c.typ, value)
	target.Elem().SetZero()
	return Unmarshal(data, target.Interface())
}

// readFlat gives up on whatever is not laid out as Append does it.
func (c *Codec) readFlat(data []byte, value unsafe.Pointer) bool {
	rest := unsafe.String(unsafe.SliceData(data), len(data))
	for i := range c.parts {
		part := &c.parts[i]
		if len(rest) < len(part.prefix) || rest[:len(part.prefix)] != part.prefix {
			return false
		}
		var ok bool
		if rest, ok = readScalar(rest[len(part.prefix):], part.kind, unsafe.Add(value, part.offset)); !ok {
			return false
		}
	}
	return rest == c.suffix
}

// Unmarshal is json.Unmarshal, except that a number in an interface becomes a json.Number.
func Unmarshal(data []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(target); err != nil {
		return err
	}
	if len(bytes.Trim(data[decoder.InputOffset():], " \t\r\n")) > 0 {
		return errors.New("more follows the JSON value")
	}
	return nil
}

func appendAny(out []byte, value any) ([]byte, error) {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), nil
}
