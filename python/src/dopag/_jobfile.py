"""Writing a job's keys as a job file."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Set
from datetime import date
from decimal import Decimal
from pathlib import Path

from ._errors import JobError


def write(path: Path, job: Mapping[str, object]) -> None:
    path.write_text(json.dumps(_plain(job)), encoding="utf-8")


def without_place(message: str, path: Path) -> str:
    """Drops the line and column in a file that the user never saw. The key that follows them stays."""
    return re.sub(re.escape(str(path)) + r"(:\d+)*: ", "", message)


def _plain(value: object) -> object:
    """Turns what people have at hand, such as NumPy's numbers and a frame's `columns`, into what JSON can hold."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, date | Decimal):
        return str(value)
    if isinstance(value, Set):  # its order differs from one process to the next
        return sorted(map(_plain, value), key=str)
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, Iterable):
        return [_plain(item) for item in value]
    if type(value).__name__ in ("Interval", "Period"):  # of pandas, whose columns of them are sent as labels
        return str(value)
    raise JobError(f"a job holds text, numbers, lists and dictionaries, but this is {value!r}")
