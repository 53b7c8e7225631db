import numpy as np
import pytest
from conftest import grid

torch = pytest.importorskip("torch")

import krait.torch  # noqa: E402


@pytest.mark.parametrize("columns", [(), (2,)])
@pytest.mark.parametrize(("of_A", "of_b"), [(1, 1), (1 + 0.3j, 1 - 1j), (1, 1j), (1j, 1)])
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_gradients_agree_with_differences(tensors, form, of_A, of_b, columns):
    A = grid(2, 1).asformat(form)
    values = tensors.dense(A.data * of_A + 0.05 * np.arange(A.nnz)).requires_grad_()
    b = tensors.dense(np.random.default_rng(1).random((4, *columns)) * of_b).requires_grad_()
    assert torch.autograd.gradcheck(lambda values, b: krait.torch.solve(A, b, values=values, rtol=1e-13), (values, b))


def test_gradients_pass_through_a_sparse_tensor(tensors):
    A = grid(3, 1).tocoo()
    indices = tensors.dense(np.array([np.tile(A.row, 2), np.tile(A.col, 2)]))
    values, b = tensors.dense(np.tile(A.data, 2)).requires_grad_(), tensors.dense(np.arange(9.0))
    assert torch.autograd.gradcheck(
        lambda values: krait.torch.solve(torch.sparse_coo_tensor(indices, values, A.shape), b, rtol=1e-13), values
    )


def test_a_csr_tensor_gets_a_gradient_on_its_pattern(tensors):
    if torch.__version__ < "2":
        pytest.skip("this PyTorch cannot differentiate a CSR tensor's values")
    A = grid(3, 1)
    tensor = tensors.sparse(A).requires_grad_()
    krait.torch.solve(tensor, tensors.dense(np.ones(9)), rtol=1e-13).sum().backward()
    inverse = np.linalg.inv(A.toarray())
    assert np.allclose(
        tensors.host(tensor.grad.to_dense()), -np.outer(inverse.sum(0), inverse.sum(1)) * (A != 0).toarray()
    )


@pytest.mark.parametrize("null_space", ["constant", np.ones(9)])
def test_gradients_with_a_null_space(tensors, null_space):
    A = grid(3).tolil()
    A.setdiag(A.diagonal() - A @ np.ones(9))
    load = tensors.dense(np.random.default_rng(1).random(9)).requires_grad_()
    assert torch.autograd.gradcheck(
        lambda q: krait.torch.solve(A, q - q.mean(), null_space=null_space, rtol=1e-12), load
    )
