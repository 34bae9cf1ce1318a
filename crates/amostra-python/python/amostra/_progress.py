"""A progress bar for the jobs that turn out to be long."""

import sys

WIDTH = 30


class Bar:
    """One line that is drawn over itself. Only a notebook or a terminal gets it, never a log."""

    def __init__(self) -> None:
        self._is_seen = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._line = ""

    def show(self, task: str, done: int, total: int) -> None:
        share = min(done / max(total, 1), 1)
        self._draw(f"{task} {'█' * round(share * WIDTH):░<{WIDTH}} {share:.0%}")

    def close(self) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        if self._is_seen and line != self._line:
            print(f"\r{line:<{len(self._line)}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._line = line
