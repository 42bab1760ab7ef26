"""What a run found."""

import html
import json
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._errors import DopagError
from ._frames import Frame, Library, to_frame
from ._graph import Graph
from ._program import call, flags
from .types import result


class Result:
    """What a job found, or a batch of jobs. A notebook shows it as the report.

    Each tidy table is an attribute, such as `result.contrasts`. Those of a batch hold the rows of all its jobs.
    """

    folder: Path
    """Where its files are. Without `out`, that is a temporary folder which lasts as long as the result."""
    tables: Mapping[str, Frame]
    """The tidy tables, by name."""

    def __init__(self, folder: Path, library: Library, *, answers: str = "", owner: object = None) -> None:
        self.folder = folder
        self._library = library
        self._answers = answers
        self._owner = owner  # of a temporary folder
        # All is read now, since another run may write to the folder later.
        with tempfile.TemporaryDirectory() as scratch:
            ending = call("tables", flags(out=scratch, json=True), [folder])
            if answers:  # the run has told of its own failures
                ending.warnings.clear()
            names = json.loads(ending.check())["tables"]
            self.tables = _Tables({name: Path(scratch, f"{name}.parquet").read_bytes() for name in names}, library)
        lone = (folder / "result.json").exists()
        self._record_path = folder / ("manifest.json" if lone else "summary.json")
        self._record = json.loads(self._record_path.read_bytes())
        self._json: result.Result | None = json.loads((folder / "result.json").read_bytes()) if lone else None
        page = folder / ("report.html" if lone else "index.html")
        own = any(output["name"] == page.name for output in self._record["outputs"])
        self._page: str | None = page.read_text(encoding="utf-8") if own and page.exists() else None

    @property
    def json(self) -> result.Result:
        """The whole of result.json."""
        if self._json is None:
            raise DopagError("this is the result of a batch; take one of its `jobs`")
        return self._json

    @property
    def graph(self) -> Graph:
        """The graph that was learned or given."""
        return Graph(self.json["graph"], self._library)

    @property
    def statuses(self) -> dict[str, str]:
        """Whether each query and policy is `identified`, `uncertain` or `not_identified`, by name."""
        return {query["name"]: query["status"] for query in self.json["queries"]} | {
            policy["name"]: policy["status"] for policy in self.json["policies"]
        }

    @property
    def jobs(self) -> Mapping[str, "Result"]:
        """The results of a batch's jobs, by label, without those that failed."""
        return _Jobs(self)

    @property
    def report(self) -> str:
        """The report, or a batch's index, as a page of HTML that needs no other file."""
        if self._page is None:
            raise DopagError("the run has no report; see `output.report` in its job")
        return self._page

    def _current_folder(self) -> Path:
        """Returns the folder, unless a later run has put other results there."""

        def results(record: dict[str, Any]) -> object:
            return [job.get("result_sha256") for job in record["jobs"]] if "jobs" in record else record["outputs"][0]

        if results(json.loads(self._record_path.read_bytes())) != results(self._record):
            raise DopagError(f"a later run has replaced this result in {self.folder}; open that one with dopag.load")
        return self.folder

    def __getattr__(self, name: str) -> Frame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"a result has no {name!r}; its tables are {', '.join(tables)}", name=name, obj=self)
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        parts = self.jobs if self._json is None else [f"{name}: {status}" for name, status in self.statuses.items()]
        return self._answers or "\n  ".join([f"Result in {self.folder}", *parts])

    def _repr_html_(self) -> str | None:
        if self._page is None:
            return None
        # The frame keeps the report's style from the notebook's. The base keeps its links within the frame.
        page = self._page.replace("<head>", '<head><base href="about:srcdoc">', 1)
        style = "width:100%;height:45em;border:0;resize:vertical"
        return f'<iframe sandbox title="dopag report" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


class _Tables(Mapping[str, Frame]):
    """Each look gives a new frame, which is the caller's to change."""

    def __init__(self, files: dict[str, bytes], library: Library) -> None:
        self._files = files
        self._library = library

    def __getitem__(self, name: str) -> Frame:
        import pyarrow.parquet

        return to_frame(pyarrow.parquet.ParquetFile(pyarrow.BufferReader(self._files[name])).read(), self._library)

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __repr__(self) -> str:
        return f"Tables: {', '.join(self)}"


class _Jobs(Mapping[str, Result]):
    """Opens a job when it is asked for, since there may be thousands."""

    def __init__(self, batch: Result) -> None:
        self._batch = batch
        jobs = [job for job in batch._record.get("jobs", []) if job["state"] != "failed"]
        labels = {job.get("label") for job in jobs}
        key = "label" if len(labels) == len(jobs) and None not in labels else "name"  # a folder's name is unique
        self._folders: dict[str, str] = {job[key]: job["name"] for job in jobs}

    def __getitem__(self, label: str) -> Result:
        return Result(self._batch._current_folder() / self._folders[label], self._batch._library, owner=self._batch)

    def __iter__(self) -> Iterator[str]:
        return iter(self._folders)

    def __len__(self) -> int:
        return len(self._folders)

    def __repr__(self) -> str:
        return f"Jobs: {', '.join(self)}"
