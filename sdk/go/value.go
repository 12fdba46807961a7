package rillgate

import (
	"slices"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
	host "rillgate/internal/bindings/rillgate_operator_state"
)

// Value is state that holds one value per key. It is the fastest kind: a batch reads and writes it
// once for all its keys.
type Value[T any] struct {
	state *typedState[T]
	// One per key of the call, or none before the first use.
	slots  []slot[T]
	values writer
}

// NewValue declares a Value. Stored state is found by its name.
func NewValue[T any](setup *Setup, name string, options ...StateOption) *Value[T] {
	v := &Value[T]{}
	v.state = newState[T](setup, name, wit.StateKindValue, v, options)
	return v
}

// Get returns a copy of the value, or the zero T and false.
func (v *Value[T]) Get(cx *Context) (T, bool) {
	slot := v.slot(cx)
	if slot.form == unknown {
		v.load()
	}
	return slot.get(v.state)
}

// Set replaces the value with a copy of this one.
func (v *Value[T]) Set(cx *Context, value T) { v.slot(cx).set(v.state, value) }

// Update sets and returns what change makes of the value, or of the zero T if there is none.
func (v *Value[T]) Update(cx *Context, change func(T) T) T {
	value, _ := v.Get(cx)
	value = change(value)
	v.Set(cx, value)
	return value
}

// Clear removes the value.
func (v *Value[T]) Clear(cx *Context) { v.slot(cx).remove() }

func (v *Value[T]) slot(cx *Context) *slot[T] {
	if len(v.slots) == 0 {
		count := len(cx.batch.Keys.Ends)
		v.slots = slices.Grow(v.slots, count)[:count]
	}
	return &v.slots[cx.keyIndex()]
}

func (v *Value[T]) load() {
	keys := indexes(len(v.slots))
	stored := ask(func() host.Lookup { return host.GetValues(v.state.index, keys) })
	for key := range v.slots {
		if slot := &v.slots[key]; slot.form == unknown {
			slot.load(&stored, key)
		}
	}
}

func (v *Value[T]) flush() {
	written := make([]uint32, 0, len(v.slots))
	var cleared []uint32
	for key := range v.slots {
		switch slot := &v.slots[key]; {
		case !slot.changed:
		case slot.form == absent:
			cleared = append(cleared, uint32(key))
		default:
			written = append(written, uint32(key))
			slot.write(v.state, &v.values)
		}
	}
	if len(written) > 0 {
		host.PutValues(v.state.index, written, v.values.blobs)
	}
	if len(cleared) > 0 {
		host.Clear(v.state.index, cleared)
	}
}

func (v *Value[T]) reset() {
	clear(v.slots)
	v.slots = v.slots[:0]
	v.values.reset()
}
