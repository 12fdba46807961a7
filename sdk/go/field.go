package rillgate

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"rillgate/internal/plainjson"
)

// Field is a field of an input's records whose name is not known until the operator opens.
type Field[T any] struct {
	input   *Input
	column  column
	scratch T
}

// NewField declares a field for the host to parse. A dot in the path steps into a nested object.
func NewField[T any](input *Input, path string) *Field[T] {
	input.setup.mustBeOpening()
	member := plainjson.Member{Name: path, Type: reflect.TypeFor[T]()}
	if err := plainjson.CheckExported(member.Type); err != nil {
		raise(err)
	}
	return &Field[T]{input: input, column: input.declareColumn(member)}
}

// Get returns the field of the record at hand, and whether it is there and not null. It fails a
// record whose field is no T.
func (f *Field[T]) Get(cx *Context) (T, bool) {
	if cx.input != f.input {
		raise(errors.New("a field can be read only from a record of its own input"))
	}
	var zero T
	f.scratch = zero
	found, err := f.column.read(cx, unsafe.Pointer(&f.scratch))
	if err != nil {
		raise(err)
	}
	return f.scratch, found
}

// The kinds of a cell, as `fields` in operator.wit lists them.
const (
	cellAbsent = iota
	cellNull
	cellBool
	cellInteger
	cellFloat
	cellString
	cellJSON
)

// column reads one declared field.
type column struct {
	plainjson.Member
	index int
	// The kind of the member, or of what it points to. Invalid if that is no common scalar.
	scalar  reflect.Kind
	pointee reflect.Type
	codec   *plainjson.Codec
}

func (in *Input) declareColumn(member plainjson.Member) column {
	fields := &in.description.Fields
	if !slices.Contains(*fields, member.Name) {
		*fields = append(*fields, member.Name)
	}
	c := column{Member: member, index: slices.Index(*fields, member.Name), codec: plainjson.For(member.Type)}
	c.scalar = plainjson.ScalarKind(member.Type)
	switch member.Type.Kind() {
	case reflect.Pointer:
		c.pointee = member.Type.Elem()
		c.scalar, c.Omissible = plainjson.ScalarKind(c.pointee), true
	case reflect.Slice, reflect.Map, reflect.Interface:
		c.Omissible = true
	}
	if member.Quoted {
		c.scalar = reflect.Invalid
	}
	return c
}

// read fills a zero value, unless the field is absent or null.
func (c *column) read(cx *Context, target unsafe.Pointer) (found bool, err error) {
	fields := &cx.batch.Fields
	at := cx.row*len(cx.input.description.Fields) + c.index
	kind, cell := fields.Kinds[at], fields.Cells[at]
	if kind == cellAbsent || kind == cellNull {
		return false, nil
	}
	var text []byte
	if kind >= cellString {
		text = fields.Text[cell>>32:][:uint32(cell)]
	}
	if c.scalar != reflect.Invalid {
		scalar := target
		if c.pointee != nil {
			scalar = reflect.New(c.pointee).UnsafePointer()
			*(*unsafe.Pointer)(target) = scalar
		}
		if setScalar(c.scalar, scalar, kind, cell, text) {
			return true, nil
		}
	}
	if !c.Quoted || kind != cellString {
		text = cellAsJSON(kind, cell, text)
	}
	if err := c.codec.Read(text, target); err != nil {
		return false, fmt.Errorf("cannot read the field `%s`: %w", c.Name, err)
	}
	return true, nil
}

func setScalar(scalar reflect.Kind, target unsafe.Pointer, kind uint8, cell uint64, text []byte) bool {
	switch {
	case kind == cellInteger && scalar != reflect.Float64:
		return plainjson.SetInteger(scalar, target, int64(cell))
	case kind == cellInteger:
		*(*float64)(target) = float64(int64(cell))
	case kind == cellString && scalar == reflect.String:
		*(*string)(target) = borrow(text)
	case kind == cellFloat && scalar == reflect.Float64:
		*(*float64)(target) = math.Float64frombits(cell)
	case kind == cellBool && scalar == reflect.Bool:
		*(*bool)(target) = cell != 0
	default:
		return false
	}
	return true
}

func cellAsJSON(kind uint8, cell uint64, text []byte) []byte {
	switch kind {
	case cellBool:
		return strconv.AppendBool(nil, cell != 0)
	case cellInteger:
		return strconv.AppendInt(nil, int64(cell), 10)
	case cellFloat:
		return strconv.AppendFloat(nil, math.Float64frombits(cell), 'g', -1, 64)
	case cellString:
		return plainjson.AppendString(nil, borrow(text))
	default:
		return text
	}
}
