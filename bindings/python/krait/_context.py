"""The library's contexts. Each thread has its own, so that threads solve side by side."""

import atexit
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from krait import _core
from krait._errors import Error, InputError

Value = TypeVar("Value")

# A forked process must neither use nor free what its parent has on a GPU.
_inherited: list[Any] = []


class Context:
    """Enter it for each call of the library's: it serves one thread at a time."""

    def __init__(self, options: str, device: int | None, comm: Any) -> None:
        self.core = _core.Context.open(_core.Options(options, {}), device, _fortran_handle(comm))
        self.device = self.core.device
        self.comm = comm
        self.failure: BaseException | None = None  # What a function of the user's has raised.
        self._lock = threading.RLock()
        self._process = os.getpid()

    def __enter__(self) -> None:
        if self.device is not None and self._process != os.getpid():
            raise Error("a forked process cannot use its parent's GPU; start workers by multiprocessing's 'spawn'")
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        failure, self.failure = self.failure, None
        self._lock.release()
        if failure is not None:
            raise failure from None


def agree(comm: Any, work: Callable[[], Value]) -> Value:
    """Raises on all ranks if `work` does on any, so that none is left waiting."""
    if not comm:
        return work()
    try:
        value = work()
    except Exception as failure:
        comm.allgather(f"rank {comm.rank}: {failure}")
        raise
    if messages := list(filter(None, comm.allgather(""))):
        raise InputError(messages[0])
    return value


def of_all_ranks(comm: Any, value: Value) -> set[Value]:
    return set(comm.allgather(value)) if comm else {value}


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.by_request: dict[tuple[str, int | None], Context] = {}


_contexts = _Contexts()


def _fortran_handle(comm: Any) -> int:
    if not _core.has_mpi:
        if comm is not None and comm.size > 1:
            raise InputError("this Krait was built without MPI; its manual tells how pip builds it on yours")
        return 0
    from mpi4py import MPI

    return int((MPI.COMM_SELF if comm is None else comm).py2f())


def context_for(options: str, device: int | None = None, comm: Any = None) -> Context:
    """`device` is the GPU that holds the arrays, if one does."""
    if comm is not None:
        return Context(options, device, comm)
    known = _contexts.by_request
    if (options, device) not in known:
        known[options, device] = Context(options, device, None)
    return known[options, device]


def release_memory() -> None:
    """Gives back the GPU memory that Krait keeps for this thread's next solves, once its solvers are deleted."""
    _contexts.by_request.clear()


def _after_fork() -> None:
    _inherited.extend(_contexts.by_request.values())
    release_memory()


def _before_exit() -> None:
    release_memory()
    _core.redirect_output(False)


_core.redirect_output(True)
atexit.register(_before_exit)
# OpenMP's threads do not survive a fork, and the child would wait for them.
os.register_at_fork(before=_core.stop_threads, after_in_child=_after_fork)
