"""The five jobs. Each has a definition, and a module with its input and the right answer.

Every definition ends in a `map` whose name and expression hold `$edition`. So each upgrade changes
the graph, and the output shows which edition wrote it.
"""

from soak.jobs import matches, repeats, tallies, totals, windows

JOBS = (windows.JOB, totals.JOB, repeats.JOB, tallies.JOB, matches.JOB)
