package rillgate

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unicode/utf8"
	"unsafe"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
	"rillgate/internal/plainjson"
)

// Input is a declared input.
type Input struct {
	setup       *Setup
	description wit.InputDescription
	wiring      wit.Wiring
	handleRow   func(*Context) error
}

// NewInput declares an input and the handler of its records. The name is its key in the job's
// inputs table; a plain input in the job feeds the first that is declared.
//
// T tells how a record is read:
//
//   - A struct is filled from fields that the host has parsed, which is the fast way. Names come
//     from json tags and must match exactly; a dot steps into a nested object. A field must be there
//     and not null, unless its type has a nil or its tag has omitempty or omitzero.
//   - An empty struct leaves the record in the host. It can still be forwarded.
//   - A []byte or a string is the record as it is, which need not be JSON.
//   - Any other type, and a struct with its own UnmarshalJSON, is parsed whole.
func NewInput[T any](setup *Setup, name string, handle func(*Context, T) error) *Input {
	input := &Input{setup: setup, description: wit.InputDescription{Name: name}}
	for _, wiring := range setup.given.Inputs {
		if wiring.Name.SomeOr("") == name || wiring.Name.IsNone() && len(setup.inputs) == 0 {
			input.wiring = wiring
		}
	}
	declare(setup, "input", &setup.inputs, input)

	var record, zero T
	read := input.reader(reflect.TypeFor[T]())
	input.handleRow = func(cx *Context) error {
		record = zero
		if err := read(cx, unsafe.Pointer(&record)); err != nil {
			return err
		}
		return handle(cx, record)
	}
	return input
}

// AnyOrder declares that results do not depend on the order of a key's records, so that a file may
// be read in parallel.
func (in *Input) AnyOrder() *Input {
	in.setup.mustBeOpening()
	in.description.AnyOrder = true
	return in
}

// KeyOptional lets all records share one key if the job gives none.
func (in *Input) KeyOptional() *Input {
	in.setup.mustBeOpening()
	in.description.KeyOptional = true
	return in
}

// KeyFields is the fields that the job keys this input by, or nil.
func (in *Input) KeyFields() []string { return slices.Clone(in.wiring.Key.SomeOr(nil)) }

// IsTimed reports whether all its records descend from sources with event time.
func (in *Input) IsTimed() bool { return in.wiring.Timed }

// IsBroadcast reports whether the job sends its records to every subtask.
func (in *Input) IsBroadcast() bool { return in.wiring.Broadcast }

func (in *Input) declaredName() string { return in.description.Name }

// recordReader fills a zero value from the row at hand.
type recordReader func(cx *Context, record unsafe.Pointer) error

func (in *Input) reader(typ reflect.Type) recordReader {
	if err := plainjson.CheckExported(typ); err != nil {
		raise(err)
	}
	if plainjson.IsObject(typ) {
		return in.structReader(typ)
	}
	in.description.WholeRecords = true
	switch typ {
	case reflect.TypeFor[[]byte]():
		return readBytes
	case reflect.TypeFor[string]():
		return readText
	}
	codec := plainjson.For(typ)
	return func(cx *Context, record unsafe.Pointer) error {
		if err := codec.Read(blobAt(&cx.batch.Values, cx.row), record); err != nil {
			return fmt.Errorf("cannot read the record: %w", err)
		}
		return nil
	}
}

func (in *Input) structReader(typ reflect.Type) recordReader {
	var columns []column
	for _, member := range plainjson.Members(typ) {
		if member.Indirect {
			raise(fmt.Errorf("%v has the field `%s` behind an embedded pointer; embed the struct itself", typ, member.Name))
		}
		columns = append(columns, in.declareColumn(member))
	}
	return func(cx *Context, record unsafe.Pointer) error {
		for i := range columns {
			column := &columns[i]
			found, err := column.read(cx, unsafe.Add(record, column.Offset))
			if err != nil {
				return err
			}
			if !found && !column.Omissible {
				return fmt.Errorf("the field `%s` is missing or null", column.Name)
			}
		}
		return nil
	}
}

func readBytes(cx *Context, record unsafe.Pointer) error {
	*(*[]byte)(record) = blobAt(&cx.batch.Values, cx.row)
	return nil
}

func readText(cx *Context, record unsafe.Pointer) error {
	text := blobAt(&cx.batch.Values, cx.row)
	if !utf8.Valid(text) {
		return errors.New("the record is not UTF-8")
	}
	*(*string)(record) = borrow(text)
	return nil
}

// borrow makes a string of a part of a batch, whose memory is never reused while it is referred to.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
