"""A learned graph."""

import json
from typing import Literal

from ._errors import JobError
from ._frames import Frame, Library, to_frame
from ._program import call, flags
from .types import result


class Graph:
    """A partial ancestral graph: what all the causal diagrams that fit the data have in common."""

    def __init__(self, listed: result.Graph, library: Library) -> None:
        self._listed = listed
        self._library = library

    @property
    def nodes(self) -> list[str]:
        return list(self._listed["nodes"])

    @property
    def edges(self) -> Frame:
        """A row for each edge, with the columns `from`, `marks` (such as `o->`) and `to`."""
        import pyarrow

        schema = pyarrow.schema([(name, pyarrow.string()) for name in ("from", "marks", "to")])
        return to_frame(pyarrow.Table.from_pylist(self._listed["edges"], schema), self._library)

    def to(self, format: Literal["svg", "dot", "tetrad", "dagitty", "pcalg", "causal-learn", "json"]) -> str:
        """Returns the text of a graph file, or of a picture."""
        text = json.dumps(self._listed).encode()
        options = [*flags(to=format, kind="pag"), "--from=json"]
        return call("convert", options, ["-"], lambda sink: sink.write(text)).check()

    def __repr__(self) -> str:
        edges = [f"{edge['from']} {edge['marks']} {edge['to']}" for edge in self._listed["edges"]]
        return "\n  ".join([f"Graph of {', '.join(self.nodes)}", *edges])

    def _repr_svg_(self) -> str | None:
        try:
            return self.to("svg")
        except JobError:  # it is too large to draw
            return None
