"""SOAP (Vyas and others, 2024): Adam, run in the eigenbasis of each weight matrix's gradient covariance."""

from collections.abc import Callable, Iterable
from typing import Any

import torch

MOMENTUM, MEMORY = 0.95, 0.99  # how slowly the means of the gradient and of its squares forget
REFRESH = 40  # updates between eigendecompositions


class Soap(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for weights in group["params"]:
                    direction = _direction(torch.atleast_2d(weights.grad), self.state[weights])
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                    weights.sub_(direction.view_as(weights), alpha=group["lr"])
        return loss


def _direction(gradient: torch.Tensor, state: dict[str, Any]) -> torch.Tensor:
    if not state:
        state.update(count=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        state["covariances"] = [gradient.new_zeros(size, size) for size in gradient.shape]
        state["bases"] = [torch.eye(size, device=gradient.device) for size in gradient.shape]
    state["count"] = count = state["count"] + 1
    left, right = state["bases"]
    turned = left.T @ gradient @ right if len(gradient) > 1 else gradient
    mean = state["mean"].lerp_(turned, 1 - MOMENTUM)
    square = state["square"].lerp_(turned * turned, 1 - MEMORY)
    direction = mean / (square.sqrt() + 1e-12) * ((1 - MEMORY**count) ** 0.5 / (1 - MOMENTUM**count))
    if len(gradient) == 1:  # A bias gets plain Adam.
        return direction
    for covariance, side in zip(state["covariances"], (gradient, gradient.T), strict=True):
        covariance.addmm_(side, side.T, beta=MEMORY)
    if count % REFRESH == 5:
        _refresh(state)
    return left @ direction @ right.T


def _refresh(state: dict[str, Any]) -> None:
    """Move to the covariances' present eigenvectors, and carry the running means over."""
    old = state["bases"]
    # Not every device has an eigendecomposition, and single precision can fail to converge.
    new = [torch.linalg.eigh(one.cpu().double())[1].to(one) for one in state["covariances"]]
    left, right = new[0].T @ old[0], old[1].T @ new[1]
    state["mean"] = left @ state["mean"] @ right
    state["square"] = left**2 @ state["square"] @ right**2
    state["bases"] = new
