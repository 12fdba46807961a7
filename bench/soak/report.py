"""Lays a soak's outcome out as Markdown."""

from harness.tables import markdown
from soak.exactness import Comparison
from soak.flatness import Trend
from soak.run import Outcome

OUTPUT_HEADER = ["Job", "Verdict", "Rows", "Missing", "Surplus", "Editions"]
TREND_HEADER = ["Measure", "Verdict", "Early", "Middle", "Late"]
TREND_HEADER += ["Stretch, start", "Stretch, end", "May grow by"]


def text(outcome: Outcome) -> str:
    course = outcome.course
    share = course.cpu_seconds / course.seconds
    parts = [
        f"{course.seconds / 60:.1f} minutes, in which the server took {share:.0%} of a core.",
        "\n".join(f"- {event}: {count}" for event, count in sorted(course.events.items())),
        markdown([OUTPUT_HEADER, *map(_output_row, outcome.comparisons)]),
        markdown([TREND_HEADER, *map(_trend_row, course.trends)]),
    ]
    return "\n\n".join(parts)


def _output_row(found: Comparison) -> list[str]:
    counts = (found.expected, found.missing.total(), found.surplus.total(), found.editions)
    return [found.job.name, "WRONG" if found.faults() else "exact", *(f"{n:,}" for n in counts)]


def _trend_row(trend: Trend) -> list[str]:
    levels = (f"{level:,.1f}" for level in (*trend[1:], trend.measure.tolerance))
    return [trend.measure.name, "GROWS" if trend.faults() else "flat", *levels]
