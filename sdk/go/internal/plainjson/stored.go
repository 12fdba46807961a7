package plainjson

import (
	"bytes"
	"reflect"
	"unsafe"
)

// AppendStored is Append, except that a nil slice or map is written as an empty one at any depth.
// The other SDKs refuse a null in their place.
func (c *Codec) AppendStored(out []byte, value unsafe.Pointer) ([]byte, error) {
	// This first try also refuses a value that holds itself.
	written, err := c.Append(out, value)
	if c.IsFlat() || err != nil || !bytes.Contains(written[len(out):], []byte("null")) {
		return written, err
	}
	return c.Append(written[:len(out)], filled(reflect.NewAt(c.typ, value).Elem()).Addr().UnsafePointer())
}

// filled returns an addressable copy of a value, without nil slices and maps.
func filled(value reflect.Value) reflect.Value {
	clone := reflect.New(value.Type()).Elem()
	clone.Set(value)
	fill(clone)
	return clone
}

// fill changes a shallow copy, and copies whatever that shares with the operator's value.
func fill(value reflect.Value) {
	typ := value.Type()
	// Of an unexported field, only the fields of an embedded struct can be set.
	if ScalarKind(typ) != reflect.Invalid || ConvertsItself(typ) || !value.CanSet() && typ.Kind() != reflect.Struct {
		return
	}
	switch typ.Kind() {
	case reflect.Struct:
		for field, inner := range value.Fields() {
			member, ok := memberOf(field)
			isEmbedded := embedsStruct(field) && field.Tag.Get("json") != "-"
			if (ok || isEmbedded) && !(member.Omissible && inner.IsZero()) {
				fill(inner)
			}
		}
	case reflect.Slice:
		value.Set(reflect.AppendSlice(reflect.MakeSlice(typ, 0, value.Len()), value))
		fallthrough
	case reflect.Array:
		for i := range value.Len() {
			fill(value.Index(i))
		}
	case reflect.Map:
		clone := reflect.MakeMapWithSize(typ, value.Len())
		for name, item := range value.Seq2() {
			clone.SetMapIndex(name, filled(item))
		}
		value.Set(clone)
	case reflect.Pointer:
		if !value.IsNil() {
			value.Set(filled(value.Elem()).Addr())
		}
	case reflect.Interface:
		if !value.IsNil() {
			value.Set(filled(value.Elem()))
		}
	}
}
