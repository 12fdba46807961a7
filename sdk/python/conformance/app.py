"""The conformance operator, as `sdk/conformance/README.md` specifies it."""

import logging
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from rillgate import (
    MIN_TIME,
    Clock,
    ConfigError,
    Context,
    Operator,
    RecordError,
    Setup,
    Timer,
    ValueState,
    export,
)

log = logging.getLogger(__name__)


@dataclass
class Config:
    greeting: str = "hello"
    limit: int = 10
    version: Literal[0, 1] = 1


@dataclass
class Command:
    op: str
    name: str | None
    text: str | None
    n: int | None
    flag: bool | None
    ratio: float | None


@dataclass
class Euros:
    euros: int = 0

    def deposit(self, euros: int) -> None:
        self.euros += euros


@dataclass
class Cents:
    cents: int = 0

    def deposit(self, euros: int) -> None:
        self.cents += euros * 100


def to_cents(old: Euros) -> Cents:
    return Cents(old.euros * 100)


def reply(cx: Context, op: str, value: object) -> dict[str, object]:
    return {"op": op, "key": cx.key, "value": value}


@export
class Conformance(Operator[Command]):
    def __init__(self, setup: Setup) -> None:
        self.config = setup.config(Config)
        if self.config.limit < 1:
            raise ConfigError("must be positive", "limit")
        setup.input.name = "commands"
        self.card = setup.input.field("card.id", int)
        setup.add_input("rules", self.on_rule)
        raw = setup.add_input("raw", self.on_raw)
        raw.any_order = raw.key_optional = True
        self.side = setup.output("side")
        self.total = setup.value_state("total", int)
        self.account: ValueState[Any]
        if self.config.version == 0:
            self.account = setup.value_state("account", Euros)
        else:
            self.account = setup.value_state("account", Cents, version=1, migrations={0: to_cents})
        self.recent = setup.value_state("recent", int, time_to_live=timedelta(hours=1))
        self.items = setup.list_state("items", str)
        self.tags = setup.map_state("tags", str, int)
        self.rules = setup.broadcast_state("rules", str, int)

    def process(self, cx: Context, command: Command) -> None:
        op, name, text, n = command.op, command.name or "", command.text or "", command.n or 0
        match op:
            case "unset":
                self.total.clear()
            case "remember":
                self.recent.set(n)
            case "push":
                self.items.append(text)
            case "clear_items":
                self.items.clear()
            case "put":
                self.tags[name] = n
            case "remove":
                self.tags.pop(name, None)
            case "clear_entries":
                self.tags.clear()
            case "timer":
                cx.set_timer(n, Clock(text))
            case "untimer":
                cx.delete_timer(n, Clock(text))
            case "at":
                cx.emit(reply(cx, op, text), time=n)
            case "side":
                self.side.emit(reply(cx, op, text))
            case "forward":
                (self.side if command.flag else cx).forward()
            case "log":
                log.warning(text)
            case "count":
                cx.count(name, n)
            case "fail":
                self.harm(cx, op)
                raise RecordError(text)
            case "crash":
                self.harm(cx, op)
                raise ZeroDivisionError(text)
            case _:
                cx.emit(reply(cx, op, self.answer(cx, command)))

    def answer(self, cx: Context, command: Command) -> object:
        name, n = command.name or "", command.n or 0
        match command.op:
            case "add":
                return self.add(n)
            case "get":
                return self.total.get()
            case "deposit":
                return self.deposit(n)
            case "recall":
                return self.recent.get()
            case "items":
                return list(self.items)
            case "entry":
                return self.tags.get(name)
            case "entries":
                return dict(self.tags.items())
            case "rule":
                return self.rules.get(name)
            case "rules":
                return dict(self.rules.items())
            case "context":
                return {
                    "greeting": self.config.greeting,
                    "limit": self.config.limit,
                    "time": cx.time,
                    "watermark": None if cx.watermark == MIN_TIME else cx.watermark,
                    "now": cx.now,
                }
            case "fields":
                fields = {name: getattr(command, name) for name in ("text", "n", "flag", "ratio")}
                return {**fields, "card": self.card.get()}
        raise RecordError("unknown op")

    def on_timer(self, cx: Context, timer: Timer) -> None:
        total = self.total.get()
        cx.emit(reply(cx, "fired", {"clock": timer.clock, "time": timer.time, "total": total}))
        if total == 13:
            raise RecordError("unlucky")

    def on_rule(self, cx: Context, rule: dict[str, Any]) -> None:
        match rule:
            case {"name": str(name), "n": int(n)}:
                self.rules[name] = n
            case {"name": str(name)}:
                self.rules.discard(name)
            case _:
                self.rules.clear()

    def on_raw(self, cx: Context, data: bytes) -> None:
        self.add(len(data))
        self.side.emit(data[::-1])

    def add(self, n: int) -> int:
        total = self.total.get(0) + n
        self.total.set(total)
        return total

    def deposit(self, euros: int) -> object:
        account = self.account.get()
        if account is None:
            account = Euros() if self.config.version == 0 else Cents()
            self.account.set(account)
        # A change in place needs no `set`.
        account.deposit(euros)
        return account

    def harm(self, cx: Context, op: str) -> None:
        self.add(100)
        self.items.append("harm")
        self.tags["harm"] = 1
        cx.set_timer(1)
        cx.count("harm")
        cx.emit(reply(cx, op, None))
