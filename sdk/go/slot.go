package rillgate

import host "rillgate/internal/bindings/rillgate_operator_state"

// slot is what one call knows of a value or a map entry.
//
// A flat value is decoded once and encoded once per call. Any other stays JSON, because a slice or
// a map that was shared with the operator would make results depend on where batches end.
type slot[T any] struct {
	value   T
	json    []byte
	form    form
	changed bool
}

type form uint8

const (
	unknown form = iota
	absent
	encoded
	decoded
)

func (s *slot[T]) load(lookup *host.Lookup, i int) {
	s.form = absent
	if lookup.Found[i] != 0 {
		s.json, s.form = blobAt(&lookup.Values, i), encoded
	}
}

func (s *slot[T]) get(state *typedState[T]) (value T, found bool) {
	switch s.form {
	case decoded:
		return s.value, true
	case encoded:
		value = state.decode(s.json)
		if state.codec.json.IsFlat() {
			s.value, s.form = value, decoded
		}
		return value, true
	default:
		return value, false
	}
}

func (s *slot[T]) set(state *typedState[T], value T) {
	if state.codec.json.IsFlat() {
		s.value, s.form = value, decoded
	} else {
		s.json, s.form = state.encode(nil, value), encoded
	}
	s.changed = true
}

func (s *slot[T]) remove() { *s = slot[T]{form: absent, changed: true} }

// write appends the value, which must be there.
func (s *slot[T]) write(state *typedState[T], out *writer) {
	if s.form == decoded {
		out.finish(state.encode(out.Data, s.value))
	} else {
		out.push(s.json)
	}
}
