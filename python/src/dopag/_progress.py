"""Showing how far a job has come."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Progress:
    """How far a job is through its present phase. `total` is 0 where that is not known."""

    phase: str
    done: int
    total: int
    seconds_left: int | None = None

    def __str__(self) -> str:
        text = f"dopag: {self.phase}"
        if self.total:
            text += f", {self.done / self.total:.0%}"
        if self.seconds_left:
            text += f", {self.seconds_left} s left"
        return text


Watcher: TypeAlias = Callable[[Progress], object]


def watching(progress: bool | Watcher) -> AbstractContextManager[Watcher | None]:
    """Gives what to call with each step, if anything. True draws a line in a notebook or on a terminal."""
    if callable(progress):
        return nullcontext(progress)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if progress and hasattr(shell, "kernel"):
        return _in_notebook()
    if progress and sys.stderr and sys.stderr.isatty():
        return _on_terminal()
    return nullcontext()


@contextmanager
def _in_notebook() -> Iterator[Watcher]:
    from IPython.display import DisplayHandle

    line, shown = DisplayHandle(), False

    def show(progress: Progress) -> None:
        nonlocal shown
        if shown:
            line.update({"text/plain": str(progress)}, raw=True)
        else:
            line.display({"text/plain": str(progress)}, raw=True)
        shown = True

    try:
        yield show
    finally:
        if shown:
            line.update({"text/plain": ""}, raw=True)


@contextmanager
def _on_terminal() -> Iterator[Watcher]:
    def show(line: Progress | str) -> None:
        width = shutil.get_terminal_size().columns - 1
        print(f"\r{line!s:{width}.{width}}\r", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        show("")
