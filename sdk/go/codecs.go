package rillgate

import (
	"reflect"
	"unsafe"

	"rillgate/internal/plainjson"
)

// codec converts stored values, whose type is known when the operator is compiled.
type codec[T any] struct {
	json *plainjson.Codec
	// The address of a local variable would cost an allocation for each value.
	scratch T
}

// newCodec refuses a type of which a part would be lost.
func newCodec[T any]() codec[T] {
	typ := reflect.TypeFor[T]()
	if err := plainjson.CheckExported(typ); err != nil {
		raise(err)
	}
	return codec[T]{json: plainjson.For(typ)}
}

func (c *codec[T]) append(out []byte, value T) ([]byte, error) {
	c.scratch = value
	return c.json.AppendStored(out, unsafe.Pointer(&c.scratch))
}

func (c *codec[T]) read(data []byte) (T, error) {
	var zero T
	c.scratch = zero
	err := c.json.Read(data, unsafe.Pointer(&c.scratch))
	return c.scratch, err
}

// codecCache converts the values of types that are met as the operator runs.
type codecCache map[reflect.Type]*dynamicCodec

type dynamicCodec struct {
	*plainjson.Codec
	// A value in an interface has no address, so it is copied here.
	scratch reflect.Value
}

func (c codecCache) of(typ reflect.Type) *dynamicCodec {
	known := c[typ]
	if known == nil {
		known = &dynamicCodec{plainjson.For(typ), reflect.New(typ).Elem()}
		c[typ] = known
	}
	return known
}

func (c codecCache) append(out []byte, value any) ([]byte, error) {
	given := reflect.ValueOf(value)
	if given.Kind() == reflect.Pointer {
		given = given.Elem()
	}
	if !given.IsValid() {
		return append(out, "null"...), nil
	}
	codec := c.of(given.Type())
	codec.scratch.Set(given)
	return codec.Append(out, codec.scratch.Addr().UnsafePointer())
}
