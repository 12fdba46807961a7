package rillgate

import (
	"errors"
	"iter"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
)

// The key that the host expects for state that has none.
const noKey = 0

// Broadcast is state that holds one map for all keys, the same in every subtask. Any record or
// timer may read it, and the records of a broadcast input may write it.
type Broadcast[K comparable, V any] struct {
	entries entries[K, V]
	// All entries, or nil if they have not been read since the last change.
	all []namedSlot[K, V]
}

type namedSlot[K, V any] struct {
	name K
	slot slot[V]
}

// NewBroadcast declares a Broadcast. Stored state is found by its name.
func NewBroadcast[K comparable, V any](setup *Setup, name string, options ...StateOption) *Broadcast[K, V] {
	b := &Broadcast[K, V]{}
	b.entries.declare(setup, name, wit.StateKindBroadcast, b, options)
	return b
}

// Get returns a copy of an entry's value, or the zero V and false.
func (b *Broadcast[K, V]) Get(_ *Context, name K) (V, bool) { return b.entries.get(noKey, name) }

// All yields the entries in no promised order. They are read once per batch, not once per record.
func (b *Broadcast[K, V]) All(_ *Context) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		all := b.readAll()
		for i := range all {
			if value, _ := all[i].slot.get(b.entries.state); !yield(all[i].name, value) {
				return
			}
		}
	}
}

// Set adds or replaces an entry.
func (b *Broadcast[K, V]) Set(cx *Context, name K, value V) { b.writable(cx).set(noKey, name, value) }

// Delete removes an entry, if it is there.
func (b *Broadcast[K, V]) Delete(cx *Context, name K) { b.writable(cx).remove(noKey, name) }

// Clear removes all entries.
func (b *Broadcast[K, V]) Clear(cx *Context) { b.writable(cx).clear(noKey) }

func (b *Broadcast[K, V]) readAll() []namedSlot[K, V] {
	if b.all == nil {
		all := []namedSlot[K, V]{}
		b.entries.each(noKey, func(name K, value []byte) bool {
			all = append(all, namedSlot[K, V]{name, slot[V]{json: value, form: encoded}})
			return true
		})
		b.all = all
	}
	return b.all
}

func (b *Broadcast[K, V]) writable(cx *Context) *entries[K, V] {
	if cx.input == nil || !cx.input.IsBroadcast() {
		raise(errors.New("only the records of a broadcast input may write broadcast state; give this input `broadcast = true`"))
	}
	b.all = nil
	return &b.entries
}

func (b *Broadcast[K, V]) flush() { b.entries.flush() }

func (b *Broadcast[K, V]) reset() {
	b.entries.reset()
	b.all = nil
}
