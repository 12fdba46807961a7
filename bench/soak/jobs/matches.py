"""A topic and followed files, a full interval join, and another topic."""

from collections.abc import Iterator, Mapping

from soak.job import START, Input, Job, Record, Row

PER_SECOND = 200
MOST_DELAY = 2000


def order(number: int) -> Record:
    return {"id": number, "ts": START + number * 1000 // PER_SECOND}


def payment(number: int) -> Record:
    """Up to three seconds after its order, so that they are out of order and some miss it."""
    return {"id": number, "order": number, "ts": order(number)["ts"] + number * 7919 % 3000}


def answer(counts: Mapping[str, int]) -> Iterator[Row]:
    orders, payments = range(counts["orders"]), range(counts["payments"])
    for number in range(max(len(orders), len(payments))):
        is_on_time = payment(number)["ts"] - order(number)["ts"] <= MOST_DELAY
        if is_on_time and number in orders and number in payments:
            yield number, number
            continue
        if number in orders:
            yield number, None
        if number in payments:
            yield None, number


INPUTS = {
    "orders": Input("kafka", PER_SECOND, order),
    "payments": Input("file", PER_SECOND, payment),
}
JOB = Job("matches", INPUTS, "kafka", ("order", "payment"), answer)
