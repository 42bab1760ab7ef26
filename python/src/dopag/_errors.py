"""What can go wrong, by the program's exit status."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Result


class DopagError(Exception):
    """A failure, in dopag's own words."""

    result: "Result | None" = None
    """What the run found all the same: that of a failed gate, or of a batch in which only some jobs failed."""


class JobError(DopagError, ValueError):
    """A fault in the job or the arguments, such as an unknown key or a column that the table lacks."""


class DataError(DopagError):
    """A job failed, as when its table cannot be read or its folder cannot be written, or a policy is in doubt."""


class GateError(DopagError):
    """Every job ran, but a gate failed."""

    result: "Result"


class DopagWarning(UserWarning):
    """Something about the data or the knowledge that did not stop the job."""


BY_STATUS: dict[int, type[DopagError]] = {1: DataError, 2: JobError, 3: GateError}
