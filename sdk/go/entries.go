package rillgate

import (
	"fmt"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
	host "rillgate/internal/bindings/rillgate_operator_state"
)

// So many entries are kept at most before all are handed to the host and forgotten.
const maxEntries = 16_384

// entries is the map entries that one call has touched, behind both Map and Broadcast.
type entries[K comparable, V any] struct {
	state *typedState[V]
	names codec[K]
	name  []byte

	// By key, and then by the JSON of the name.
	known   map[uint32]map[string]*entry[V]
	count   int
	bytes   int
	pending []*entry[V]
}

type entry[V any] struct {
	slot[V]
	key  uint32
	name string
}

func (e *entries[K, V]) declare(setup *Setup, name string, kind wit.StateKind, owner buffer, options []StateOption) {
	e.state = newState[V](setup, name, kind, owner, options)
	e.names = newCodec[K]()
	e.known = map[uint32]map[string]*entry[V]{}
}

func (e *entries[K, V]) get(key uint32, name K) (V, bool) {
	entry := e.find(key, name)
	if entry.form == unknown {
		names := blobs{Data: e.name, Ends: []uint32{uint32(len(e.name))}}
		stored := ask(func() host.Lookup { return host.GetEntries(e.state.index, []uint32{key}, names) })
		entry.load(&stored, 0)
		e.bytes += len(entry.json)
	}
	return entry.get(e.state)
}

func (e *entries[K, V]) set(key uint32, name K, value V) {
	entry := e.findToChange(key, name)
	entry.set(e.state, value)
	e.bytes += len(entry.json)
}

func (e *entries[K, V]) remove(key uint32, name K) { e.findToChange(key, name).remove() }

func (e *entries[K, V]) clear(key uint32) {
	for _, entry := range e.known[key] {
		entry.changed = false
	}
	delete(e.known, key)
	host.Clear(e.state.index, []uint32{key})
}

func (e *entries[K, V]) each(key uint32, yield func(name K, value []byte) bool) {
	e.flush()
	for page := range e.state.pages(key) {
		for i := range page.Names.Ends {
			name, err := e.names.read(blobAt(&page.Names, i))
			if err != nil {
				raise(fmt.Errorf("cannot read a name in the state `%s`: %w", e.state.declaredName(), err))
			}
			if !yield(name, blobAt(&page.Values, i)) {
				return
			}
		}
	}
}

// find adds the entry if it is new, and leaves the JSON of its name in e.name.
func (e *entries[K, V]) find(key uint32, name K) *entry[V] {
	if e.count >= maxEntries || e.bytes >= 16*fullBytes {
		e.flush()
		e.reset()
	}
	var err error
	if e.name, err = e.names.append(e.name[:0], name); err != nil {
		raise(fmt.Errorf("cannot write a name in the state `%s`: %w", e.state.declaredName(), err))
	}
	byName := e.known[key]
	if byName == nil {
		byName = map[string]*entry[V]{}
		e.known[key] = byName
	}
	found := byName[string(e.name)]
	if found == nil {
		found = &entry[V]{key: key, name: string(e.name)}
		byName[found.name] = found
		e.count, e.bytes = e.count+1, e.bytes+len(e.name)
	}
	return found
}

func (e *entries[K, V]) findToChange(key uint32, name K) *entry[V] {
	entry := e.find(key, name)
	if !entry.changed {
		e.pending = append(e.pending, entry)
	}
	return entry
}

func (e *entries[K, V]) flush() {
	var written, removed struct {
		keys          []uint32
		names, values writer
	}
	for _, entry := range e.pending {
		if !entry.changed {
			continue
		}
		request := &removed
		if entry.form != absent {
			request = &written
			entry.write(e.state, &written.values)
		}
		request.keys = append(request.keys, entry.key)
		request.names.finish(append(request.names.Data, entry.name...))
		entry.changed = false
	}
	e.pending = nil
	if removed.keys != nil {
		host.RemoveEntries(e.state.index, removed.keys, removed.names.blobs)
	}
	if written.keys != nil {
		host.PutEntries(e.state.index, written.keys, written.names.blobs, written.values.blobs)
	}
}

func (e *entries[K, V]) reset() {
	clear(e.known)
	e.count, e.bytes, e.pending = 0, 0, nil
}
