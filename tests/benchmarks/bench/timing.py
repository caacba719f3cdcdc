"""Times contenders in turn, and notes the memory that each needs."""

import ctypes
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import markdown
from bench.product import Finished

CORES = len(os.sched_getaffinity(0))
ROUNDS = 3
SECONDS_A_TURN = 0.1
# A contender that has run for this long is not repeated.
PATIENCE_SECONDS = 3.0
# Lets the last contender's threads stop spinning.
SECONDS_BETWEEN_TURNS = 0.02


@dataclass(frozen=True)
class Timing:
    """A time, and the peak memory that went with it."""

    seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        """Write both, as a table's cell."""
        return f"{markdown.duration(self.seconds)}, {markdown.megabytes(self.peak_bytes)}"


def _resident_bytes(field: str) -> int:
    [kilobytes] = re.findall(rf"{field}:\s+(\d+) kB", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024


@dataclass(frozen=True)
class Call:
    """A call in this process. Its memory is what it adds to the resident set."""

    call: Callable[[], object]

    def seconds(self) -> float:
        """Time one call."""
        started = time.perf_counter()
        self.call()
        return time.perf_counter() - started

    def first(self) -> Timing:
        """Measure one call's time and memory."""
        # Return freed pages, which the call could reuse unseen, and reset the high-water mark.
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = _resident_bytes("VmRSS")
        return Timing(self.seconds(), max(0, _resident_bytes("VmHWM") - before))


@dataclass(frozen=True)
class Command:
    """A run of `pairtree`, timed whole or by a `key` of its JSON. Its memory is the process's."""

    run: Callable[[], Finished]
    key: str | None = None

    def seconds(self) -> float:
        """Time one run."""
        return self.first().seconds

    def first(self) -> Timing:
        """Measure one run's time and memory."""
        done = self.run()
        return Timing(done.json()[self.key] if self.key else done.seconds, done.peak_bytes)


Contender = Call | Command


class _Entry:
    """One contender's samples so far."""

    def __init__(self, contender: Contender) -> None:
        started = time.perf_counter()
        self.contender, self.first = contender, contender.first()
        self.spent = time.perf_counter() - started
        self.warm: list[float] = []

    def take_turn(self) -> None:
        if self.spent > PATIENCE_SECONDS:
            return
        time.sleep(SECONDS_BETWEEN_TURNS)
        started = time.perf_counter()
        while time.perf_counter() - started < SECONDS_A_TURN:
            self.warm.append(self.contender.seconds())
        self.spent += time.perf_counter() - started

    def timing(self) -> Timing:
        return Timing(median(self.warm or [self.first.seconds]), self.first.peak_bytes)


def race(contenders: dict[str, Contender]) -> dict[str, Timing]:
    """Return each contender's median time. Its first run warms it up, unless it is the only one."""
    entries = {name: _Entry(contender) for name, contender in contenders.items()}
    for _ in range(ROUNDS):
        for entry in entries.values():
            entry.take_turn()
    return {name: entry.timing() for name, entry in entries.items()}


def alone(contender: Contender) -> Timing:
    """Time one contender."""
    return race({"": contender})[""]
