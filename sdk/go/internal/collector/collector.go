// Package collector keeps the garbage collector still while the host allocates.
//
// The host hands over data by calling the component's allocator, which may call no import. The
// collector reads the wall clock, which is an import, so a collection that runs there traps with
// "cannot leave component instance". The bindings' allocator guards only the monotonic clock.
package collector

import (
	"runtime/debug"
	_ "unsafe" // for go:linkname
)

// The runtime neither starts nor helps a collection on a pinned goroutine. It keeps these two
// names for use from outside: see go.dev/issue/67401.

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

var (
	held, stopped bool
	percent       int
	nudge         []byte
)

// Stop turns the collector off until the first call. Packages that have yet to initialize may
// block, which Hold does not allow.
func Stop() {
	percent, stopped = debug.SetGCPercent(-1), true
}

// Hold keeps the collector still until Release. Nothing in between may block or panic.
func Hold() {
	procPin()
	held = true
}

// Release undoes Hold.
func Release() {
	if held {
		held = false
		procUnpin()
	}
}

// Resume begins a call of the host. The call must end with Hold, which lasts until the next.
func Resume() {
	Release()
	if stopped {
		stopped = false
		debug.SetGCPercent(percent)
	}
	// An operator that allocates nothing would never collect its old batches. An object that
	// fills a span makes the runtime see whether a collection is due, and help one that is running.
	nudge = make([]byte, 8192)
}
