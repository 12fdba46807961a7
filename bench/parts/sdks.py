"""`running` with each language's SDK."""

from functools import partial
from pathlib import Path

from harness import bytewax, data, languages, rillgate, tables
from harness.figures import Timing
from harness.options import Options
from harness.turns import Engines, take_turns


def compare(options: Options) -> str:
    """Each language, beside Bytewax."""
    bids = data.cached_bids(options.rows)

    def run(setting: str, out: Path) -> Timing:
        return rillgate.run_bids(options.rillgate, "running", bids, out, setting)

    bytewax.prepare()
    engines: Engines = {
        f"{tables.RILLGATE}, {name}": partial(run, languages.compiled(options.rillgate, name))
        for name in languages.COMPONENTS
    }
    engines[tables.BYTEWAX] = partial(bytewax.run_bids, bids)
    table = tables.languages(take_turns(engines, "running", bids, options), options.rows)
    return f"`running` on {options.rows:,} bids, {options.setting}\n\n{table}"


def soak(options: Options) -> str:
    """Each language's memory over a long run."""
    soaks = {name: languages.soak(options.rillgate, name) for name in languages.COMPONENTS}
    return f"`running` on 20 million bids\n\n{tables.soaks(soaks)}"
