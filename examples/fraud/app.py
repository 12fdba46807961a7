"""Checks card payments against rules that arrive on an input of their own."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from rillgate import Context, Operator, RecordError, Setup, export

MINUTE = 60_000


@dataclass
class Payment:
    id: str
    cents: int
    country: str


@dataclass
class Seen:
    """What a card remembers of a payment."""

    time: int
    cents: int
    country: str


@dataclass(frozen=True)
class Rule:
    """Broken when a card's payments of the last `minutes` measure more than `limit`."""

    name: str
    measure: Literal["cents", "payments", "countries"]
    minutes: int
    limit: int

    def measured(self, history: list[Seen], time: int) -> int:
        recent = [seen for seen in history if time - self.minutes * MINUTE < seen.time <= time]
        match self.measure:
            case "cents":
                return sum(seen.cents for seen in recent)
            case "payments":
                return len(recent)
            case "countries":
                return len({seen.country for seen in recent})


@dataclass
class Config:
    history_minutes: int = 60


@export
class Fraud(Operator[Payment]):
    def __init__(self, setup: Setup) -> None:
        self.kept_minutes = setup.config(Config).history_minutes
        setup.input.name = "payments"
        setup.add_input("rules", self.on_rule)
        self.rules = setup.broadcast_state("rules", str, Rule)
        self.history = setup.value_state("history", list[Seen], time_to_live=timedelta(days=7))

    def on_rule(self, cx: Context, rule: Rule) -> None:
        if not 0 < rule.minutes <= self.kept_minutes:
            raise RecordError(f"a rule must look back 1 to {self.kept_minutes} minutes")
        self.rules[rule.name] = rule

    def process(self, cx: Context, payment: Payment) -> None:
        if payment.cents <= 0:
            raise RecordError("the amount is not positive")
        oldest = cx.time - self.kept_minutes * MINUTE
        history = [seen for seen in self.history.get() or () if seen.time > oldest]
        history.append(Seen(cx.time, payment.cents, payment.country))
        self.history.set(history)
        for rule in self.rules.values():
            if (value := rule.measured(history, cx.time)) > rule.limit:
                cx.count(rule.name)
                cx.emit({"payment": payment.id, "card": cx.key, "rule": rule.name, "value": value})
