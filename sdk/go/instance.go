package rillgate

import (
	"errors"

	witTypes "go.bytecodealliance.org/pkg/wit/types"

	wit "rillgate/internal/bindings/rillgate_operator_handler"
)

// instance turns each call of the host into one call of a handler per record or timer.
type instance struct {
	open  func(*Setup) error
	setup Setup
	cx    Context
}

func (i *instance) Open(given wit.Setup) (description wit.Description, refusal *wit.SetupError) {
	i.setup = Setup{given: given}
	i.cx = Context{setup: &i.setup, main: NewOutput(&i.setup, "main"), counters: map[string]uint64{}, codecs: codecCache{}}
	err := attempt(func() (err error) {
		if i.open == nil {
			return errors.New("the program has no operator; call rillgate.Register from `func init`")
		}
		if err = i.open(&i.setup); err == nil {
			description, err = i.setup.describe()
		}
		return err
	})
	i.setup.isOpen = true
	if err != nil {
		refusal = &wit.SetupError{Message: validText(err.Error())}
		if blamed, ok := errors.AsType[*settingError](err); ok {
			refusal.Setting = blamed.path
		}
	}
	return description, refusal
}

func (i *instance) Process(batch wit.Batch) *wit.Failure {
	input := i.setup.inputs[batch.Input]
	return i.run(batch, input, input.handleRow)
}

func (i *instance) Fire(due wit.DueTimers) *wit.Failure {
	batch := wit.Batch{
		Keys:      due.Keys,
		RowKeys:   indexes(len(due.Times)),
		Times:     due.Times,
		Watermark: due.Watermark,
		Now:       due.Now,
	}
	return i.run(batch, nil, func(cx *Context) error {
		if i.setup.onTimer == nil {
			return errors.New("a timer is due, but the operator has no handler; set one with Setup.OnTimer")
		}
		return i.setup.onTimer(cx, Timer{Clock: Clock(due.Clock), Time: cx.rowTime()})
	})
}

func (i *instance) Migrate(state, fromVersion uint32, values blobs) (blobs, *wit.Failure) {
	convert, err := i.setup.states[state].migration(fromVersion)
	if err != nil {
		return blobs{}, &wit.Failure{Message: err.Error()}
	}
	var migrated writer
	for row := range values.Ends {
		err := attempt(func() error { return convert(blobAt(&values, row), &migrated) })
		if err != nil {
			return blobs{}, failureAt(row, err)
		}
	}
	return migrated.blobs, nil
}

// run hands over what a successful call has buffered. Either way, nothing stays for the next.
func (i *instance) run(batch wit.Batch, input *Input, handleRow func(*Context) error) *wit.Failure {
	cx := &i.cx
	cx.batch, cx.input = batch, input
	defer cx.reset()
	err := attempt(func() error {
		for cx.row = 0; cx.row < len(batch.Times); cx.row++ {
			if err := handleRow(cx); err != nil {
				return err
			}
		}
		cx.flush()
		return nil
	})
	switch {
	case err == nil:
		return nil
	case cx.row < len(batch.Times):
		return failureAt(cx.row, err)
	default:
		return &wit.Failure{Message: validText(err.Error())}
	}
}

func failureAt(row int, err error) *wit.Failure {
	return &wit.Failure{Message: validText(err.Error()), Row: witTypes.Some(uint32(row))}
}
