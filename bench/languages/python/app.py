"""The `running` workload: each bidder's count and sum of prices, written at every tenth bid."""

from dataclasses import dataclass

from rillgate import Context, Operator, Setup, export


@dataclass
class Bid:
    bidder: int
    price: int


@dataclass
class Totals:
    count: int = 0
    sum: int = 0


@export
class Running(Operator[Bid]):
    def __init__(self, setup: Setup) -> None:
        self.totals = setup.value_state("totals", Totals)

    def process(self, cx: Context, bid: Bid) -> None:
        totals = self.totals.get() or Totals()
        totals.count += 1
        totals.sum += bid.price
        self.totals.set(totals)
        if totals.count % 10 == 0:
            cx.emit({"bidder": bid.bidder, "count": totals.count, "sum": totals.sum})
