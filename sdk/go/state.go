package rillgate

import (
	"fmt"
	"iter"
	"reflect"
	"time"

	witRuntime "go.bytecodealliance.org/pkg/wit/runtime"
	witTypes "go.bytecodealliance.org/pkg/wit/types"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
	host "rillgate/internal/bindings/rillgate_operator_state"
	"rillgate/internal/collector"
	"rillgate/internal/plainjson"
)

// StateOption is an option of a state that is being declared.
type StateOption struct{ apply func(*state) }

// TimeToLive lets each value, item or entry vanish this long after it was written, by the wall clock.
func TimeToLive(duration time.Duration) StateOption {
	return StateOption{func(s *state) {
		if duration <= 0 {
			raise(fmt.Errorf("the time to live of the state `%s` must be positive", s.declaredName()))
		}
		s.description.TimeToLiveMs = witTypes.Some(uint64((duration-1)/time.Millisecond) + 1)
	}}
}

// Version sets the state's version, which is 0 at first. Raise it for any change but an added field.
func Version(version uint32) StateOption {
	return StateOption{func(s *state) { s.description.Version = version }}
}

// MigrateFrom turns the values of an earlier version into today's when a snapshot is restored.
func MigrateFrom[Old, New any](version uint32, migrate func(Old) (New, error)) StateOption {
	return StateOption{func(s *state) {
		name := s.declaredName()
		if typ := reflect.TypeFor[New](); typ != s.typ {
			raise(fmt.Errorf("the state `%s` holds %v, but a migration returns %v", name, s.typ, typ))
		}
		from, to := newCodec[Old](), newCodec[New]()
		s.migrations[version] = func(stored []byte, out *writer) error {
			old, err := from.read(stored)
			if err != nil {
				return fmt.Errorf("cannot read version %d of the state `%s`: %w", version, name, err)
			}
			value, err := migrate(old)
			if err != nil {
				return fmt.Errorf("cannot migrate version %d of the state `%s`: %w", version, name, err)
			}
			data, err := to.append(out.Data, value)
			out.finish(data)
			return err
		}
	}}
}

// state is a declared state of any kind and type.
type state struct {
	index       uint32
	description wit.StateDescription
	typ         reflect.Type
	migrations  map[uint32]migration
	buffer      buffer
}

type migration func(stored []byte, out *writer) error

// buffer holds what one call has read from a state and has yet to write.
type buffer interface {
	flush()
	reset()
}

func (s *state) declaredName() string { return s.description.Name }

func (s *state) migration(from uint32) (migration, error) {
	if migrate, ok := s.migrations[from]; ok {
		return migrate, nil
	}
	return nil, fmt.Errorf(
		"the state `%s` was stored at version %d and is now at %d; declare it with rillgate.MigrateFrom(%[2]d, ...)",
		s.declaredName(), from, s.description.Version)
}

// pages reads a key's list or map.
func (s *state) pages(key uint32) iter.Seq[*host.Page] {
	return func(yield func(*host.Page) bool) {
		for after := witTypes.None[[]byte](); ; {
			page := ask(func() host.Page { return host.ReadPage(s.index, key, after) })
			if after = page.Next; !yield(&page) || after.IsNone() {
				return
			}
		}
	}
}

// ask calls an import whose answer the host allocates in this memory.
func ask[T any](call func() T) T {
	collector.Hold()
	answer := call()
	// The bindings would keep every answer until the next batch.
	witRuntime.Unpin()
	collector.Release()
	return answer
}

// typedState is a state whose values, list items or map values are of type T.
type typedState[T any] struct {
	state
	codec codec[T]
}

func newState[T any](setup *Setup, name string, kind wit.StateKind, buffer buffer, options []StateOption) *typedState[T] {
	s := &typedState[T]{codec: newCodec[T](), state: state{
		index:       uint32(len(setup.states)),
		description: wit.StateDescription{Name: name, Kind: kind, Encoding: "json"},
		typ:         reflect.TypeFor[T](),
		migrations:  map[uint32]migration{},
		buffer:      buffer,
	}}
	if plainjson.IsObject(s.typ) {
		for _, member := range plainjson.Members(s.typ) {
			s.description.Fields = append(s.description.Fields, member.Name)
		}
	}
	for _, option := range options {
		option.apply(&s.state)
	}
	for from := range s.migrations {
		if from >= s.description.Version {
			raise(fmt.Errorf("the state `%s` migrates from version %d, so its own Version must be greater", name, from))
		}
	}
	// The host passes today's version to learn whether stored values can be read.
	s.migrations[s.description.Version] = func(stored []byte, out *writer) error {
		s.decode(stored)
		out.push(stored)
		return nil
	}
	declare(setup, "state", &setup.states, &s.state)
	return s
}

func (s *typedState[T]) decode(stored []byte) T {
	value, err := s.codec.read(stored)
	if err != nil {
		raise(fmt.Errorf("cannot read the state `%s`: %w", s.declaredName(), err))
	}
	return value
}

func (s *typedState[T]) encode(out []byte, value T) []byte {
	out, err := s.codec.append(out, value)
	if err != nil {
		raise(fmt.Errorf("cannot write the state `%s`: %w", s.declaredName(), err))
	}
	return out
}
