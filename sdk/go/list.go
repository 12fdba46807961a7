package rillgate

import (
	"iter"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
	host "rillgate/internal/bindings/rillgate_operator_state"
)

// List is state that holds one list per key.
type List[T any] struct {
	state *typedState[T]
	// The items that the host has yet to append, each with its key.
	keys  []uint32
	items writer
}

// NewList declares a List. Stored state is found by its name.
func NewList[T any](setup *Setup, name string, options ...StateOption) *List[T] {
	l := &List[T]{}
	l.state = newState[T](setup, name, wit.StateKindList, l, options)
	return l
}

// Append adds an item at the end, without reading the list.
func (l *List[T]) Append(cx *Context, item T) {
	key := cx.keyIndex()
	l.items.finish(l.state.encode(l.items.Data, item))
	l.keys = append(l.keys, key)
	if l.items.isFull() {
		l.flush()
	}
}

// Values yields the items in order. They are read page by page, so the list may outgrow memory.
func (l *List[T]) Values(cx *Context) iter.Seq[T] {
	return func(yield func(T) bool) {
		l.flush()
		for page := range l.state.pages(cx.keyIndex()) {
			for i := range page.Values.Ends {
				if !yield(l.state.decode(blobAt(&page.Values, i))) {
					return
				}
			}
		}
	}
}

// Clear removes all items.
func (l *List[T]) Clear(cx *Context) {
	l.flush()
	host.Clear(l.state.index, []uint32{cx.keyIndex()})
}

func (l *List[T]) flush() {
	if len(l.keys) > 0 {
		host.AppendItems(l.state.index, l.keys, l.items.blobs)
		l.reset()
	}
}

func (l *List[T]) reset() {
	l.keys = l.keys[:0]
	l.items.reset()
}
