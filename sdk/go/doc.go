// Package rillgate is for writing operators of the Rillgate stream processor.
//
// An operator is a main package that registers a function, which declares its state and inputs:
//
//	func init() { rillgate.Register(open) }
//
//	func main() {}
//
//	func open(setup *rillgate.Setup) error {
//		clicks := rillgate.NewValue[int64](setup, "clicks")
//		rillgate.NewInput(setup, "input", func(cx *rillgate.Context, _ struct{}) error {
//			cx.Emit(clicks.Update(cx, func(n int64) int64 { return n + 1 }))
//			return nil
//		})
//		return nil
//	}
//
// The host may replace the instance between any two batches, so whatever must last belongs in state.
//
// A handler that returns an error or panics fails its record or timer: nothing that it did takes
// effect. A method that cannot do its work, such as Emit with a NaN, panics and so does the same.
//
// Times are milliseconds since the Unix epoch. Nothing here is safe for use by several goroutines.
package rillgate
