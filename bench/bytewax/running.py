"""The `running` workload as a Bytewax dataflow. It parses with orjson, to be at its best."""

from pathlib import Path

import bytewax.operators as op
import orjson
from bytewax.connectors.files import DirSink, DirSource
from bytewax.dataflow import Dataflow

# The sink syncs its file after every batch, so the default of 1,000 would be unfair.
BATCH_SIZE = 10_000
FILES = 2

Totals = tuple[int, int]


def read_bid(line: str) -> tuple[str, int]:
    bid = orjson.loads(line)
    return str(bid["bidder"]), bid["price"]


def add(totals: Totals | None, price: int) -> tuple[Totals, list[Totals]]:
    count, total = totals or (0, 0)
    totals = (count + 1, total + price)
    return totals, [totals] if totals[0] % 10 == 0 else []


def write_report(keyed: tuple[str, Totals]) -> tuple[str, str]:
    bidder, (count, total) = keyed
    return bidder, orjson.dumps({"bidder": int(bidder), "count": count, "sum": total}).decode()


def build(bids: str, out: str) -> Dataflow:
    flow = Dataflow("running")
    lines = op.input("bids", flow, DirSource(Path(bids), batch_size=BATCH_SIZE))
    totals = op.stateful_flat_map("totals", op.map("read", lines, read_bid), add)
    op.output("out", op.map("write", totals, write_report), DirSink(Path(out), FILES))
    return flow
