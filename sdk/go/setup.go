package rillgate

import (
	"errors"
	"fmt"
	"slices"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
)

// Register makes this program an operator. Call it from init, because main never runs.
//
// The host calls open once per instance. The same setup must always lead to the same declarations.
func Register(open func(*Setup) error) { register(open) }

// Setup is what an operator learns and declares while it opens.
type Setup struct {
	given         wit.Setup
	configWasRead bool
	isOpen        bool

	inputs  []*Input
	outputs []*Output
	states  []*state
	onTimer func(*Context, Timer) error
}

// Node is the node's name in the job.
func (s *Setup) Node() string { return s.given.Node }

// OnTimer sets the handler of all timers.
func (s *Setup) OnTimer(handle func(*Context, Timer) error) {
	s.mustBeOpening()
	s.onTimer = handle
}

func (s *Setup) mustBeOpening() {
	if s.isOpen {
		raise(errors.New("inputs, outputs, states and handlers can be declared only while the operator opens"))
	}
}

func (s *Setup) describe() (wit.Description, error) {
	var description wit.Description
	if len(s.inputs) == 0 {
		return description, errors.New("the operator has no input; declare one with rillgate.NewInput")
	}
	if !s.configWasRead {
		if err := s.Config(&struct{}{}); err != nil {
			return description, err
		}
	}
	for _, input := range s.inputs {
		description.Inputs = append(description.Inputs, input.description)
	}
	for _, output := range s.outputs {
		description.Outputs = append(description.Outputs, output.name)
	}
	for _, state := range s.states {
		description.States = append(description.States, state.description)
	}
	return description, nil
}

// declare adds an item whose name must be new.
func declare[T interface{ declaredName() string }](s *Setup, what string, items *[]T, item T) {
	s.mustBeOpening()
	name := item.declaredName()
	if slices.ContainsFunc(*items, func(other T) bool { return other.declaredName() == name }) {
		raise(fmt.Errorf("the operator declares the %s `%s` twice", what, name))
	}
	*items = append(*items, item)
}
