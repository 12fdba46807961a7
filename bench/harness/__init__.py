"""What the benchmark's parts share: one module starts each engine, and others measure.

Nothing here imports DuckDB. A child's peak memory starts from its parent's, so the generator and
the oracle run as processes of their own.
"""
