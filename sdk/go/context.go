package rillgate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"unsafe"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
	telemetry "rillgate/internal/bindings/rillgate_operator_telemetry"
)

// The least and the greatest watermark.
const (
	// NoTime is the watermark before the first.
	NoTime int64 = math.MinInt64
	// EndOfInput is the watermark once the input has ended.
	EndOfInput int64 = math.MaxInt64
)

// Context is the record or timer at hand. It is valid until its handler returns.
type Context struct {
	setup *Setup
	main  *Output
	batch wit.Batch
	// There is none in a call for timers.
	input *Input
	row   int

	timers   [2]timerChanges
	counters map[string]uint64
	codecs   codecCache
}

// Key reads the key as a K. A key of several fields is a JSON array.
func Key[K any](cx *Context) K {
	key := new(K)
	if err := cx.codecs.of(reflect.TypeFor[K]()).Read(cx.KeyJSON(), unsafe.Pointer(key)); err != nil {
		raise(fmt.Errorf("cannot read the key %s: %w", cx.KeyJSON(), err))
	}
	return *key
}

// KeyJSON is the key as canonical JSON. Do not change it.
func (cx *Context) KeyJSON() []byte { return blobAt(&cx.batch.Keys, int(cx.keyIndex())) }

// Time is the record's event time or the timer's time. It fails a record that has none.
func (cx *Context) Time() int64 {
	time := cx.rowTime()
	if time == NoTime {
		raise(errors.New("the record has no event time; give its source a `time`"))
	}
	return time
}

// Watermark tells that no record with a time at or before it is expected any more.
func (cx *Context) Watermark() int64 { return cx.batch.Watermark }

// Now is the wall clock, as the host read it for this batch.
func (cx *Context) Now() int64 { return cx.batch.Now }

// Emit is [Output.Emit] for the main output.
func (cx *Context) Emit(record any) { cx.main.Emit(cx, record) }

// EmitAt is [Output.EmitAt] for the main output.
func (cx *Context) EmitAt(time int64, record any) { cx.main.EmitAt(cx, time, record) }

// EmitBytes is [Output.EmitBytes] for the main output.
func (cx *Context) EmitBytes(record []byte) { cx.main.EmitBytes(cx, record) }

// Forward is [Output.Forward] for the main output.
func (cx *Context) Forward() { cx.main.Forward(cx) }

// Count adds to one of the node's named counters.
func (cx *Context) Count(name string, amount uint64) {
	total := cx.counters[name]
	cx.counters[name] = total + min(amount, math.MaxUint64-total)
}

func (cx *Context) rowTime() int64 { return cx.batch.Times[cx.row] }

func (cx *Context) keyIndex() uint32 {
	if cx.row >= len(cx.batch.RowKeys) {
		raise(errNoKey)
	}
	return cx.batch.RowKeys[cx.row]
}

var errNoKey = errors.New("keyed state and timers need a key, but this record's input has no `key`")

func (cx *Context) flush() {
	for _, state := range cx.setup.states {
		state.buffer.flush()
	}
	for _, output := range cx.setup.outputs {
		output.flush()
	}
	for clock := range cx.timers {
		cx.timers[clock].flush(Clock(clock))
	}
	for _, name := range slices.Sorted(maps.Keys(cx.counters)) {
		telemetry.Count(validText(name), cx.counters[name])
	}
}

func (cx *Context) reset() {
	for _, state := range cx.setup.states {
		state.buffer.reset()
	}
	for _, output := range cx.setup.outputs {
		output.reset()
	}
	for clock := range cx.timers {
		cx.timers[clock] = cx.timers[clock][:0]
	}
	clear(cx.counters)
	cx.batch = wit.Batch{}
}
