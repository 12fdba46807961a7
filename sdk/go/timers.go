package rillgate

import (
	"cmp"
	"errors"
	"slices"

	host "rillgate/internal/bindings/rillgate_operator_timers"
	types "rillgate/internal/bindings/rillgate_operator_types"
)

// Clock is what a timer goes by.
type Clock uint8

const (
	// EventTime is the records' own time. A timer fires once the watermark is at or past it.
	EventTime = Clock(types.ClockEvent)
	// ProcessingTime is the wall clock.
	ProcessingTime = Clock(types.ClockProcessing)
)

// String is "event" or "processing".
func (c Clock) String() string {
	if c == EventTime {
		return "event"
	}
	return "processing"
}

// Timer is a timer that is due.
type Timer struct {
	Clock Clock
	Time  int64
}

// SetTimer asks for a call of the timer handler for this key. Setting a timer twice sets one.
func (cx *Context) SetTimer(clock Clock, time int64) {
	if cx.setup.onTimer == nil {
		raise(errors.New("a timer needs a handler; set one with Setup.OnTimer"))
	}
	cx.timers[clock] = append(cx.timers[clock], timerChange{time, cx.keyIndex(), true})
}

// DeleteTimer deletes this key's timer at that time, if there is one.
func (cx *Context) DeleteTimer(clock Clock, time int64) {
	cx.timers[clock] = append(cx.timers[clock], timerChange{time, cx.keyIndex(), false})
}

type timerChange struct {
	time int64
	key  uint32
	set  bool
}

// timerChanges is what one call did to the timers of one clock, in order.
type timerChanges []timerChange

// flush tells the host of the last change to each timer.
func (changes timerChanges) flush(clock Clock) {
	compare := func(a, b timerChange) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Compare(a.time, b.time)
	}
	if slices.ContainsFunc(changes, func(change timerChange) bool { return !change.set }) {
		slices.SortStableFunc(changes, compare)
	}
	var set, deleted struct {
		keys  []uint32
		times []int64
	}
	for i, change := range changes {
		if i+1 < len(changes) && compare(change, changes[i+1]) == 0 {
			continue
		}
		request := &deleted
		if change.set {
			request = &set
		}
		request.keys, request.times = append(request.keys, change.key), append(request.times, change.time)
	}
	if deleted.keys != nil {
		host.DeleteTimers(uint8(clock), deleted.keys, deleted.times)
	}
	if set.keys != nil {
		host.SetTimers(uint8(clock), set.keys, set.times)
	}
}
