package rillgate

import (
	"iter"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
)

// Map is state that holds one map per key. Reading an entry costs a call to the host the first
// time in each batch.
type Map[K comparable, V any] struct{ entries entries[K, V] }

// NewMap declares a Map. Stored state is found by its name.
func NewMap[K comparable, V any](setup *Setup, name string, options ...StateOption) *Map[K, V] {
	m := &Map[K, V]{}
	m.entries.declare(setup, name, wit.StateKindMap, &m.entries, options)
	return m
}

// Get returns a copy of an entry's value, or the zero V and false.
func (m *Map[K, V]) Get(cx *Context, name K) (V, bool) { return m.entries.get(cx.keyIndex(), name) }

// Set adds or replaces an entry.
func (m *Map[K, V]) Set(cx *Context, name K, value V) { m.entries.set(cx.keyIndex(), name, value) }

// Update sets and returns what change makes of an entry's value, or of the zero V if there is none.
func (m *Map[K, V]) Update(cx *Context, name K, change func(V) V) V {
	value, _ := m.Get(cx, name)
	value = change(value)
	m.Set(cx, name, value)
	return value
}

// Delete removes an entry, if it is there.
func (m *Map[K, V]) Delete(cx *Context, name K) { m.entries.remove(cx.keyIndex(), name) }

// All yields the entries in no promised order. They are read page by page, so the map may outgrow
// memory. An entry that is set or deleted meanwhile may or may not be seen.
func (m *Map[K, V]) All(cx *Context) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		m.entries.each(cx.keyIndex(), func(name K, value []byte) bool {
			return yield(name, m.entries.state.decode(value))
		})
	}
}

// Clear removes all entries.
func (m *Map[K, V]) Clear(cx *Context) { m.entries.clear(cx.keyIndex()) }
