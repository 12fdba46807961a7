"""The soak test: one server with five jobs, which are killed, upgraded and rescaled for long.

It reads `/proc`, so it needs Linux.
"""
