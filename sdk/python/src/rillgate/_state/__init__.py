"""Typed state. A handle buffers what one call reads and writes, and keeps nothing after it."""
