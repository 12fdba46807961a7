"""Keeps a running total per user."""

from dataclasses import dataclass

from rillgate import Context, Operator, RecordError, Setup, export


@dataclass
class Payment:
    user: str
    amount: int


@export
class Totals(Operator[Payment]):
    def __init__(self, setup: Setup) -> None:
        self.total = setup.value_state("total", int)

    def process(self, cx: Context, payment: Payment) -> None:
        if payment.amount < 0:
            raise RecordError("the amount is negative")
        total = self.total.get(0) + payment.amount
        self.total.set(total)
        cx.emit({"user": payment.user, "total": total})
