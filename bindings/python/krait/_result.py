from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from krait._arrays import Array


@dataclass(slots=True, repr=False, eq=False)
class Result:
    """The outcome of a solve. For several right-hand sides, it tells of the worst, and `columns` has one for each."""

    x: Array
    """The solution, as the kind of array that b was."""
    converged: bool
    """Whether the recomputed residual bears the method's own test out."""
    iterations: int
    residuals: NDArray[np.float64]
    """The monitored norms: one before the first iteration, and one after each."""
    relative_residual: float
    """|b - A x| / |b|, recomputed."""
    reason: str
    """PETSc's name for why it stopped, such as CONVERGED_RTOL."""
    explanation: str
    """What went wrong and what to try, or empty."""
    options: str
    """They name the method and the preconditioner, with what Krait chose."""
    columns: tuple["Result", ...] = ()

    def __repr__(self) -> str:
        verdict = "Converged" if self.converged else "Did not converge"
        lines = [
            f"{verdict} after {self.iterations} iteration{'s' * (self.iterations != 1)} ({self.reason})",
            f"|b - Ax| / |b| = {self.relative_residual:.3e}",
            f"Options: {self.options}",
            f"That is the worst of {len(self.columns)} right-hand sides." if self.columns else "",
            self.explanation,
        ]
        return "\n  ".join(filter(None, lines))

    def plot(self, axes: Any = None) -> Any:
        """Draws the residuals with matplotlib, on the given axes or the current ones, and returns those."""
        if axes is None:
            import matplotlib.pyplot

            axes = matplotlib.pyplot.gca()
        for result in self.columns or (self,):
            axes.semilogy(result.residuals, label=result.options)
        axes.set(xlabel="Iteration", ylabel="Residual norm")
        return axes


def worst_of(x: Array, results: list[Result]) -> Result:
    if not results:
        return Result(x, True, 0, np.zeros(0), 0, "CONVERGED_ATOL", "", "")
    worst = max(results, key=lambda result: (not result.converged, result.relative_residual))
    iterations = max(result.iterations for result in results)
    return Result(
        x,
        worst.converged,
        iterations,
        worst.residuals,
        worst.relative_residual,
        worst.reason,
        worst.explanation,
        worst.options,
        tuple(results),
    )
