"""The fixture `library` runs a test on each kind of array that this machine has."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
import scipy.sparse


def grid(side, wind=0.0, dtype="float64"):
    line = scipy.sparse.diags([-1.0 - wind, 2.1 + wind, -1.0], [-1, 0, 1], shape=(side, side))
    return scipy.sparse.kronsum(line, line, format="csr").astype(dtype)


def error(x, exact):
    return np.abs(x - exact).max() / np.abs(exact).max()


@dataclass
class Library:
    name: str
    module: Any

    def dense(self, array):
        if self.name.startswith("torch"):
            return self.module.tensor(array, device=self.name.split("-")[1])
        return self.module.array(array)

    def sparse(self, A, form="csr"):
        if self.name == "numpy":
            return A.asformat(form, copy=True)
        if self.name == "cupy":
            import cupyx.scipy.sparse

            return cupyx.scipy.sparse.csr_matrix(A).asformat(form)
        if form == "coo":
            A = A.tocoo()
            return self.module.sparse_coo_tensor(self.dense(np.array([A.row, A.col])), self.dense(A.data), A.shape)
        A = A.asformat(form)
        return getattr(self.module, f"sparse_{form}_tensor")(*map(self.dense, (A.indptr, A.indices, A.data)), A.shape)

    def host(self, array):
        return array if self.name == "numpy" else array.get() if self.name == "cupy" else array.detach().cpu().numpy()


def open_library(name):
    module = pytest.importorskip(name.split("-")[0])
    if name == "torch-cuda" and not module.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return Library(name, module)


@pytest.fixture(params=["numpy", "cupy", "torch-cpu", "torch-cuda"])
def library(request):
    return open_library(request.param)


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def tensors(request):
    return open_library(request.param)
