// Package export_rillgate_operator_handler is where the bindings, which fix its name, send the
// host's calls.
package export_rillgate_operator_handler

import (
	witTypes "go.bytecodealliance.org/pkg/wit/types"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
	"rillgate/internal/bindings/rillgate_operator_types"
	"rillgate/internal/collector"
)

type blobs = rillgate_operator_types.Blobs

// Handler answers the host. A nil error or failure stands for success.
var Handler interface {
	Open(wit.Setup) (wit.Description, *wit.SetupError)
	Process(wit.Batch) *wit.Failure
	Fire(wit.DueTimers) *wit.Failure
	Migrate(state, fromVersion uint32, values blobs) (blobs, *wit.Failure)
}

func Open(setup wit.Setup) witTypes.Result[wit.Description, wit.SetupError] {
	collector.Resume()
	return leave(Handler.Open(setup))
}

func Process(batch wit.Batch) witTypes.Result[witTypes.Unit, wit.Failure] {
	collector.Resume()
	return leave(witTypes.Unit{}, Handler.Process(batch))
}

func Fire(timers wit.DueTimers) witTypes.Result[witTypes.Unit, wit.Failure] {
	collector.Resume()
	return leave(witTypes.Unit{}, Handler.Fire(timers))
}

func Migrate(state, fromVersion uint32, values blobs) witTypes.Result[blobs, wit.Failure] {
	collector.Resume()
	return leave(Handler.Migrate(state, fromVersion, values))
}

func leave[T, E any](value T, failure *E) witTypes.Result[T, E] {
	collector.Hold()
	if failure != nil {
		return witTypes.Err[T](*failure)
	}
	return witTypes.Ok[T, E](value)
}
