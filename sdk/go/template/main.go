// Keeps a running total per user.
package main

import (
	"errors"

	"rillgate"
)

type Payment struct {
	User   string `json:"user"`
	Amount int64  `json:"amount"`
}

type Total struct {
	User  string `json:"user"`
	Total int64  `json:"total"`
}

func open(setup *rillgate.Setup) error {
	totals := rillgate.NewValue[int64](setup, "total")

	rillgate.NewInput(setup, "input", func(cx *rillgate.Context, payment Payment) error {
		if payment.Amount < 0 {
			return errors.New("the amount is negative")
		}
		total, _ := totals.Get(cx)
		total += payment.Amount
		totals.Set(cx, total)
		cx.Emit(Total{User: payment.User, Total: total})
		return nil
	})
	return nil
}

func init() { rillgate.Register(open) }

// Go requires a main function, but a component never runs it.
func main() {}
