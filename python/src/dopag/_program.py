"""Running the program: a table goes to its standard input, and its log comes back as progress, warnings and errors."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TypeAlias

from ._errors import BY_STATUS, DopagError, DopagWarning
from ._progress import Progress, Watcher, watching

PROGRAM = Path(__file__).parent / "bin" / ("dopag.exe" if os.name == "nt" else "dopag")

_INTERRUPTED = 130
_GRACE_SECONDS = 2

Feed: TypeAlias = Callable[[IO[bytes]], object]
"""Writes the program's standard input."""


@dataclass
class Ending:
    """What the program left."""

    status: int = 0
    printed: str = ""
    error: str = ""
    warnings: list[str] = field(default_factory=list)

    def check(self) -> str:
        """Passes the warnings on, and returns what was printed, or else raises the error."""
        for message in dict.fromkeys(self.warnings):
            warnings.warn(message, DopagWarning, stacklevel=_callers_level())
        if self.status == _INTERRUPTED:
            raise KeyboardInterrupt
        if self.status < 0:
            raise DopagError(f"dopag was ended by signal {-self.status}, as when the machine runs out of memory")
        if self.status:
            raise BY_STATUS.get(self.status, DopagError)(self.error)
        return self.printed


def flags(**values: object) -> list[str]:
    """Spells keyword arguments as flags, without those that are None or False."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in values.items()
        if value is not None and value is not False
    ]


def call(
    command: str,
    options: Iterable[str],
    arguments: Iterable[str | os.PathLike[str]],
    feed: Feed | None = None,
    progress: bool | Watcher = False,
) -> Ending:
    """Runs a command to its end. Any exception, such as that of an interrupt, stops the program first."""
    logging = ["--log-format=json", "--log-every=200ms", "--quiet=false"]
    with tempfile.TemporaryFile() as printed, watching(progress) as watch:
        process = subprocess.Popen(
            [PROGRAM, command, *logging, *options, "--", *arguments],
            stdin=subprocess.PIPE if feed else subprocess.DEVNULL,
            stdout=printed,
            stderr=subprocess.PIPE,
        )
        assert process.stderr
        faults: list[Exception] = []
        try:
            if feed:
                # A source that is slow to answer must keep neither an interrupt nor Python's exit waiting.
                threading.Thread(target=_feed, args=(feed, process, faults), daemon=True).start()
            ending = _follow(process.stderr, watch)
            status = process.wait()
        finally:
            _stop(process)
            process.stderr.close()
        if faults:
            raise faults[0]
        printed.seek(0)
        ending.printed = printed.read().decode()
    if ending.status != status > 0 and status != _INTERRUPTED:  # Go's own status for a crash is that of a faulty job
        raise DopagError(f"dopag ended with status {status}, which deserves a report:\n{ending.error}")
    ending.status = status
    return ending


def _feed(feed: Feed, process: subprocess.Popen[bytes], faults: list[Exception]) -> None:
    assert process.stdin
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # with a larger pipe, the two processes wait less for each other
            fcntl.fcntl(process.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)
    try:
        feed(process.stdin)
    except OSError:
        pass  # the program has stopped reading, and says why
    except Exception as fault:
        faults.append(fault)
    finally:
        with suppress(OSError):
            process.stdin.close()  # a stream that lacks its end marker fails the job


def _follow(log: IO[bytes], watch: Watcher | None) -> Ending:
    ending = Ending()
    for line in log:
        try:
            entry = json.loads(line)
        except ValueError:
            entry = None
        match entry:
            case {"level": "ERROR", "msg": message, "status": status}:
                ending.status, ending.error = status, _about_a_table(message)
            case {"level": "WARN", "msg": message} if "gates" not in entry:  # the error tells of those
                ending.warnings.append(_about_a_table(f"{entry['job']}: {message}" if entry.get("job") else message))
            case {"level": "INFO", "msg": phase, "done": done, "total": total} if watch:
                watch(Progress(phase, done, total, entry.get("seconds_left")))
            case {"level": _}:
                pass
            case _:  # faulty flags are refused before there is a log, and so is a crash
                text = line.decode(errors="replace")
                ending.status = 2 if text.startswith("dopag: ") else ending.status
                ending.error += text.removeprefix("dopag: ")
    return ending


def _about_a_table(message: str) -> str:
    return message.removeprefix("standard input: ").replace("standard input", "the table")


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()  # it does nothing if the program has ended
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _callers_level() -> int:
    """Returns the stack level at which a warning points to the user's line."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
