//go:build !wasm

package rillgate

// Without a host the operator is never opened. Dropping it lets `go test` link the rest of its package.
func register(func(*Setup) error) {}
