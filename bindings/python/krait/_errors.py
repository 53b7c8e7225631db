from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from krait._result import Result


class Error(Exception):
    """What Krait raises. The message names the cause."""


class InputError(Error, ValueError):
    """A bad argument, option or file."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has no room."""


class ConvergenceError(Error):
    """A solve has failed. `result` has its explanation, and the best x that it found."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return f"the solve did not converge ({self.result.reason}). {self.result.explanation}"
