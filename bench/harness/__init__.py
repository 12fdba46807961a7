"""The parts of `run.py`: one module starts each engine, and the others measure and report.

Nothing here imports DuckDB. A child's peak memory starts from its parent's, so the generator and
the oracle run as processes of their own.
"""
