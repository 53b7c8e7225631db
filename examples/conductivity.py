"""An inverse problem in PyTorch: finds a plate's conductivity from its temperatures under a few heat sources."""

import krait.torch
import torch

side = 12
device = "cuda" if torch.cuda.is_available() else "cpu"
cells = torch.arange(side * side, device=device).reshape(side, side)
left = torch.cat([cells[:, :-1].flatten(), cells[:-1].flatten()])
right = torch.cat([cells[:, 1:].flatten(), cells[1:].flatten()])
every = cells.flatten()
places = torch.stack([torch.cat([left, right, left, right, every]), torch.cat([left, right, right, left, every])])


def temperatures(log_conductivity: torch.Tensor, sources: torch.Tensor) -> torch.Tensor:
    """Finite volumes. Each cell also loses heat to the air."""
    k = log_conductivity.exp()
    face = 2 * k[left] * k[right] / (k[left] + k[right])
    A = torch.sparse_coo_tensor(places, torch.cat([face, face, -face, -face, torch.ones_like(k)]), (side**2, side**2))
    return krait.torch.solve(A, sources, rtol=1e-10)


torch.manual_seed(0)
sources = torch.randn(side**2, 4, dtype=torch.float64, device=device)
truth = ((every // side - 4) ** 2 + (every % side - 7) ** 2 < 9).double()
measured = temperatures(truth, sources)

guess = torch.zeros_like(truth, requires_grad=True)
optimiser = torch.optim.LBFGS([guess], max_iter=200, line_search_fn="strong_wolfe")


def misfit() -> torch.Tensor:
    optimiser.zero_grad()
    loss = (temperatures(guess, sources) - measured).square().sum()
    loss.backward()
    return loss


optimiser.step(misfit)
error = float((guess.detach() - truth).norm() / truth.norm())
print(f"The relative error of the logarithm of the conductivity is {error:.1e}.")
if not error < 0.05:
    raise SystemExit("That is too large.")
