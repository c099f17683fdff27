"""Shows a batch's progress on the terminal or in a log."""

from typing import Self, TextIO

from ..batch.order import Progress

WIDTH = 30
LOGGED_STEPS = 20


class Bar:
    """Redraws one line on a terminal. In a log it adds a line for every 5% of progress."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._redraws = stream, stream.isatty()
        self._step: int | None = None

    def show(self, progress: Progress) -> None:
        line = f"[{'#' * (WIDTH * progress.done // progress.total):-<{WIDTH}}] {progress}"
        step = LOGGED_STEPS * progress.done // progress.total
        if self._redraws:
            print(f"\r{line:<{WIDTH + 40}}", end="", file=self._stream, flush=True)
        elif step != self._step:
            print(line, file=self._stream, flush=True)
        self._step = step

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._redraws and self._step is not None:
            print(file=self._stream)
