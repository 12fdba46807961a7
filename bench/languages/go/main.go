// The `running` workload: each bidder's count and sum of prices, written at every tenth bid.
package main

import "rillgate"

type Bid struct {
	Bidder int64 `json:"bidder"`
	Price  int64 `json:"price"`
}

type Totals struct {
	Count uint64 `json:"count"`
	Sum   int64  `json:"sum"`
}

type Report struct {
	Bidder int64  `json:"bidder"`
	Count  uint64 `json:"count"`
	Sum    int64  `json:"sum"`
}

func open(setup *rillgate.Setup) error {
	state := rillgate.NewValue[Totals](setup, "totals")

	rillgate.NewInput(setup, "input", func(cx *rillgate.Context, bid Bid) error {
		totals, _ := state.Get(cx)
		totals.Count++
		totals.Sum += bid.Price
		state.Set(cx, totals)
		if totals.Count%10 == 0 {
			cx.Emit(Report{Bidder: bid.Bidder, Count: totals.Count, Sum: totals.Sum})
		}
		return nil
	})
	return nil
}

func init() { rillgate.Register(open) }

func main() {}
