package rillgate

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// raised is the value of a panic that the SDK starts.
type raised struct{ error }

// raise fails the record, timer or setup at hand.
func raise(err error) { panic(raised{err}) }

// attempt turns a panic into an error that names the operator's own lines.
func attempt(work func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case raised:
			err = fmt.Errorf("%w%s", cause.error, operatorFrames())
		default:
			err = fmt.Errorf("panic: %v%s", cause, operatorFrames())
		}
	}()
	return work()
}

// operatorFrames lists the places on the stack that are neither the runtime's nor the SDK's.
func operatorFrames() string {
	const most = 5
	_, thisFile, _, _ := runtime.Caller(0)
	sdk := path.Dir(thisFile) + "/"
	var counters [64]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(0, counters[:])])
	var places []string
	for more := true; more && len(places) < most; {
		var frame runtime.Frame
		frame, more = frames.Next()
		inRuntime := strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/")
		if !inRuntime && !strings.HasPrefix(frame.File, sdk) && strings.HasSuffix(frame.File, ".go") {
			places = append(places, fmt.Sprintf("%s:%d", frame.File, frame.Line))
		}
	}
	if places == nil {
		return ""
	}
	return " (at " + strings.Join(places, ", from ") + ")"
}
