"""Runs the benchmarks on Rillgate beside Flink, checks every output, and prints the ratios."""

import sys

from harness import flink
from harness.options import Options, read_options
from harness.process import BenchError
from parts import PARTS


def benchmark(options: Options) -> None:
    """Prints each table as soon as its runs are done."""
    chosen = [part for part in PARTS if {*part.workloads} & {*options.only}]
    if not options.skip_flink and any(part.beside_flink for part in chosen):
        flink.prepare()
    for part in chosen:
        print(f"\n{part.run(options)}\n", flush=True)


if __name__ == "__main__":
    try:
        benchmark(read_options([name for part in PARTS for name in part.workloads], __doc__))
    except BenchError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
