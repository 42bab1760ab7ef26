"""The functions that users call."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias, Unpack

from . import _jobfile
from ._errors import DopagError, GateError, JobError
from ._frames import FilePath, Frame, Library, Table, expanded, library_for, restore_spans, source_of, to_frame
from ._graph import Graph
from ._program import call, flags
from ._progress import Watcher
from ._result import Result
from .types.job import Data, Discovery, Job, Knowledge

Ground: TypeAlias = Literal["failed_gate", "failed_run", "uncertain", "not_identified"]


class _Scratch:
    """A temporary folder that lasts as long as this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="dopag-"))
        weakref.finalize(self, _remove, self.path, os.getpid())


def _remove(folder: Path, creator: int) -> None:
    if os.getpid() == creator:  # and not a fork of it
        shutil.rmtree(folder, ignore_errors=True)


def run(
    table: Table | None = None,
    job: Job | FilePath | None = None,
    *,
    out: FilePath | None = None,
    baseline: FilePath | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: bool | Watcher = True,
    frames: Library | None = None,
    **keys: Unpack[Job],
) -> Result:
    """Answers a job's queries and policies from a table.

    Args:
        table: A table with the Arrow stream interface, or a path. It takes the place of the job's `data.path`.
        job: The job as a dictionary, or the path of a job file, which may also come first.
        out: The folder for the results. By default it is temporary.
        baseline: An earlier run's folder, to measure changes and drift from.
        force: Compute even what `out` has for the same table and job.
        workers: The cores to use, by default all. No result depends on it.
        progress: Whether to show the progress, or a function to call with it.
        frames: The library of the result's data frames. By default it is the table's, or else pandas.
        keys: The job's keys, such as `queries` and `knowledge`. They replace those of a dictionary.
            Beside a job file only `parameters` may be given.

    Raises:
        JobError: The job has a fault.
        DataError: A job failed.
        GateError: A gate failed. The error has the result.
    """
    if job is None and isinstance(table, str | os.PathLike) and Path(table).suffix in (".yaml", ".yml", ".json"):
        table, job = None, table
    library = library_for(table, frames)
    data, feed = (None, None) if table is None else source_of(table)
    scratch = _Scratch()
    folder = scratch.path / "results" if out is None else expanded(out)
    options = flags(data=data, out=folder, baseline=baseline and expanded(baseline), force=force, workers=workers)
    written = scratch.path / "Analysis.json"  # its name is the report's title
    if job is None or isinstance(job, Mapping):
        _jobfile.write(written, {**(job or {}), **keys})
        job, options = written, options + flags(relative_to=Path.cwd())
    elif others := keys.keys() - {"parameters"}:
        raise JobError(f"beside a job file only `parameters` may be given; put {', '.join(sorted(others))} in the file")
    else:
        options += [f"--set={name}={value}" for name, value in keys.get("parameters", {}).items()]

    ending = call("run", options, [expanded(job)], feed, progress)
    ending.error = _jobfile.without_place(ending.error, written)

    def found() -> Result:
        answers = ending.printed.rstrip().rpartition("\n")[0].rstrip()  # the last line names the files
        return Result(Path(folder).absolute(), library, answers=answers, owner=scratch)

    try:
        ending.check()
    except DopagError as error:
        if ending.printed:  # else the folder has no results, or those of an earlier run
            with suppress(DopagError):
                error.result = found()
        raise
    return found()


def load(folder: FilePath, *, frames: Library | None = None) -> Result:
    """Opens the results of an earlier run, be it from Python, the command line or a cluster."""
    return Result(Path(expanded(folder)).absolute(), library_for(None, frames))


def discover(
    table: Table,
    *,
    data: Data | None = None,
    knowledge: Knowledge | None = None,
    discovery: Discovery | None = None,
    workers: int | None = None,
    progress: bool | Watcher = True,
    frames: Library | None = None,
) -> Graph:
    """Learns the graph of a table. `data`, `knowledge` and `discovery` are those sections of a job."""
    job = Job(data=data or {}, knowledge=knowledge or {}, discovery=discovery or {}, output={"report": False})
    return run(table, job, workers=workers, progress=progress, frames=frames).graph


def apply(
    result: Result | FilePath,
    table: Table,
    *,
    policy: str | None = None,
    query: str | None = None,
    allow: Ground | Iterable[Ground] = (),
    probability: str | None = None,
    seed: int | None = None,
    workers: int | None = None,
    frames: Library | None = None,
) -> Frame:
    """Returns the table with the action that a policy chooses for each row, and the probability of that choice.

    Args:
        result: What `run` returned, or the folder of a run.
        table: The units to act on. It needs only the columns that the policy reads.
        policy: The policy's name, if the job has several.
        query: The name of a query with `varies_by`, to add each row's estimated `effect` instead.
        allow: The grounds in spite of which to act. Otherwise a policy is refused if it failed a gate,
            is not `identified`, or is left from before a failed run.
        probability: The name for the column of probabilities.
        seed: The seed of the draws, where a rule randomises. By default it is the job's.
        workers: The cores to use, by default all.
        frames: The library of the returned data frame. By default it is the table's, or else pandas.
    """
    import pyarrow

    library = library_for(table, frames)
    data, feed = source_of(table)
    folder = result._current_folder() if isinstance(result, Result) else expanded(result)
    with tempfile.TemporaryDirectory(prefix="dopag-") as scratch:
        out = Path(scratch, "applied.arrows")
        options = flags(out=out, policy=policy, query=query, probability=probability, seed=seed, workers=workers)
        options += [f"--allow={ground}" for ground in ([allow] if isinstance(allow, str) else allow)]
        try:
            call("apply", options, [folder, data], feed).check()
        except GateError as error:
            error.result = result if isinstance(result, Result) else load(result, frames=library)
            raise
        with pyarrow.OSFile(str(out)) as file:
            frame = to_frame(pyarrow.ipc.open_stream(file).read_all(), library)
    if library == "pandas":
        restore_spans(frame, table)
    return frame
