"""Judges whether a measure has grown."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple, Self

from soak.measures import Measure, Sample


class Trend(NamedTuple):
    """Medians over parts of the run. Early and late processes are young; the stretch's ages."""

    measure: Measure
    early: float
    middle: float
    late: float
    stretch_start: float
    stretch_end: float

    @classmethod
    def of(cls, measure: Measure, rounds: Sequence[Sequence[Sample]], stretch: range) -> Self:
        """Each part is a tenth of the run."""
        count = len(rounds)
        width = max(1, count // 10)

        def level(first: int) -> float:
            part = rounds[first : first + width]
            return median(sample[measure.name] for samples in part for sample in samples)

        firsts = (0, (count - width) // 2, count - width, stretch.start, stretch.stop - width)
        return cls(measure, *map(level, firsts))

    def faults(self) -> list[str]:
        growths = {
            "from early to late": self.late - self.early,
            "within the long stretch": self.stretch_end - self.stretch_start,
        }
        return [
            f"{self.measure.name}: grew by {growth:,.1f} {when}"
            for when, growth in growths.items()
            if growth > self.measure.tolerance
        ]
