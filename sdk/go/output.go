package rillgate

import (
	"errors"
	"fmt"

	host "rillgate/internal/bindings/rillgate_operator_output"
)

// Output is a side output. It keeps the order of what is emitted and forwarded.
type Output struct {
	name  string
	index uint32
	// Either emitted records or forwarded rows are waiting, never both.
	values writer
	times  []int64
	rows   []uint32
}

// NewOutput declares a side output, which a job reads as NODE.NAME.
func NewOutput(setup *Setup, name string) *Output {
	output := &Output{name: name, index: uint32(len(setup.outputs))}
	declare(setup, "output", &setup.outputs, output)
	return output
}

// Emit emits a record as JSON, with the time of the record or timer at hand.
func (o *Output) Emit(cx *Context, record any) { o.EmitAt(cx, cx.rowTime(), record) }

// EmitAt emits a record as JSON, with this event time.
func (o *Output) EmitAt(cx *Context, time int64, record any) {
	o.makeRoom()
	data, err := cx.codecs.append(o.values.Data, record)
	if err != nil {
		raise(fmt.Errorf("cannot emit a %T: %w", record, err))
	}
	o.values.finish(data)
	o.times = append(o.times, time)
}

// EmitBytes emits these very bytes, with the time of the record or timer at hand.
func (o *Output) EmitBytes(cx *Context, record []byte) {
	o.makeRoom()
	o.values.push(record)
	o.times = append(o.times, cx.rowTime())
}

// Forward passes the whole record at hand on, without copying it.
func (o *Output) Forward(cx *Context) {
	if cx.input == nil {
		raise(errors.New("a timer has no record to forward"))
	}
	if len(o.times) > 0 {
		o.flush()
	}
	o.rows = append(o.rows, uint32(cx.row))
}

func (o *Output) declaredName() string { return o.name }

func (o *Output) makeRoom() {
	if len(o.rows) > 0 || o.values.isFull() {
		o.flush()
	}
}

func (o *Output) flush() {
	if len(o.times) > 0 {
		host.Emit(o.index, o.values.blobs, o.times)
	}
	if len(o.rows) > 0 {
		host.Forward(o.index, o.rows)
	}
	o.reset()
}

func (o *Output) reset() {
	o.values.reset()
	o.times, o.rows = o.times[:0], o.rows[:0]
}
