"""Causal effects and policies from tables with hidden common causes.

    result = dopag.run(frame, queries=[{"do": "Offer", "outcome": "Spend"}])
    result.contrasts

The package holds the dopag program, which does all the statistics, and streams tables to it as Arrow.
"""

from ._commands import apply, discover, load, run
from ._errors import DataError, DopagError, DopagWarning, GateError, JobError
from ._graph import Graph
from ._progress import Progress
from ._result import Result
from .types.job import Job

__all__ = [
    "DataError",
    "DopagError",
    "DopagWarning",
    "GateError",
    "Graph",
    "Job",
    "JobError",
    "Progress",
    "Result",
    "apply",
    "discover",
    "load",
    "run",
]
