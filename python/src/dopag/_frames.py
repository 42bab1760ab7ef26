"""Tables on their way in and out. pyarrow is imported late, so that the dopag command starts quickly."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import IO, TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, cast, get_args

from ._errors import DataError, JobError
from ._program import Feed

if TYPE_CHECKING:
    import pyarrow

_PIECE_ROWS = 1 << 15


class ArrowStream(Protocol):
    """A table of pandas, Polars, DuckDB, pyarrow or any other library that has Arrow's stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...  # noqa: ANN401


FilePath: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = ArrowStream | FilePath
"""A table in memory, or the path of a file, a folder or a pattern, on a disk or under s3://."""

Library: TypeAlias = Literal["pandas", "polars", "pyarrow"]
Frame: TypeAlias = Any
"""A pandas DataFrame, a Polars DataFrame or a pyarrow Table."""


def expanded(path: FilePath) -> str:
    """Does for ~ what a shell would. A Path would lose a slash of s3://."""
    return os.path.expanduser(path)  # noqa: PTH111


def library_for(table: Table | None, chosen: Library | None) -> Library:
    """Returns the chosen library, or else the table's, or else the first that is installed."""
    libraries: tuple[Library, ...] = get_args(Library)
    if chosen not in (None, *libraries):
        raise JobError(f"frames: want one of {', '.join(libraries)}, but this is {chosen!r}")
    own = {kind.__module__.partition(".")[0] for kind in type(table).__mro__}
    installed = [name for name in libraries if find_spec(name)]
    default = min(installed, key=lambda name: name not in own)
    return chosen or default


def to_frame(table: "pyarrow.Table", library: Library) -> Frame:
    if library == "pandas":
        return table.to_pandas()
    if library == "polars":
        import polars

        return polars.from_arrow(table)
    return table


def source_of(table: Table) -> tuple[str, Feed | None]:
    """Returns the path by which the program reads a table, and what sends one that is in memory."""
    if isinstance(table, str | os.PathLike):
        return expanded(table), None
    # A lazy frame answers to any attribute, so the class is asked.
    if not hasattr(type(table), "__arrow_c_stream__"):
        raise TypeError(
            f"want a path, or a table with the Arrow stream interface, but this is a {type(table).__name__}; "
            "make it a data frame first, as with .collect() or pandas.DataFrame(...)"
        )
    return "-", lambda sink: _send(table, sink)


def _spans(table: Frame) -> dict[object, Frame]:
    """Returns a pandas frame's columns of intervals and periods, such as `pandas.cut` makes, as pandas prints them.

    Arrow would have pairs of bounds, and numbers of months since 1970.
    """
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(table, pandas.DataFrame):
        return {}
    return {
        name: column.astype("category").cat.rename_categories(str)
        for name, column in table.items()
        if isinstance(getattr(column.dtype, "categories", column).dtype, pandas.IntervalDtype | pandas.PeriodDtype)
    }


def _labelled(table: Frame) -> ArrowStream:
    if spans := _spans(table):
        table = table.copy(deep=False)
        for name, labels in spans.items():
            table[name] = labels.array
    return cast(ArrowStream, table)


def restore_spans(frame: Frame, original: Frame) -> None:
    """Gives a pandas frame back the columns that went to the program as labels, and came back unchanged."""
    for name, labels in _spans(original).items():
        if name in frame and frame[name].array.equals(labels.array):
            frame[name] = original[name].array


def _send(table: ArrowStream, sink: IO[bytes]) -> None:
    import pyarrow

    with _reading():
        batches = pyarrow.RecordBatchReader.from_stream(_labelled(table))
    writer = pyarrow.ipc.new_stream(sink, batches.schema)
    while True:
        with _reading():
            batch = next(batches, None)
        if batch is None:
            break
        # The program works on one piece while the next arrives. But each piece of a view would carry all of its text.
        first = batch.slice(0, _PIECE_ROWS)
        pieces = math.ceil(len(batch) / _PIECE_ROWS)
        repeats = pieces * pyarrow.ipc.get_record_batch_size(first) > 2 * pyarrow.ipc.get_record_batch_size(batch)
        writer.write_table(pyarrow.Table.from_batches([batch]), None if repeats else _PIECE_ROWS)
    writer.close()  # never after a fault, or half of the rows would pass for all


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Exception as fault:  # each library has its own
        raise DataError(f"the table cannot be read as Arrow: {'; '.join(map(str, fault.args))}") from fault
