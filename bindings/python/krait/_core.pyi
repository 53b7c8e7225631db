from typing import Any

has_mpi: bool
version: str

class Options:
    def __init__(self, text: str, named: dict[str, str], /) -> None: ...

class Layout:
    first: int
    size: int

class Context:
    device: int | None
    stream: int
    @staticmethod
    def open(options: Options, device: int | None, communicator: int, /) -> Context: ...
    def layout(self, local_size: int, block_size: int, /) -> Layout: ...
    def file_contents(self, path: str, /) -> tuple[int, int, bool]: ...

def redirect_output(to_python: bool, /) -> None: ...
def stop_threads() -> None: ...

# A submodule for each scalar type, under NumPy's name for it; see typed.hpp.
def __getattr__(name: str) -> Any: ...
