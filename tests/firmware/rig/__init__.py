"""Builds firmware, runs it under QEMU, and counts what it costs."""
