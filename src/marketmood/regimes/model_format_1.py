"""What a sound model of format 1 holds. That format is closed, so these tables never change."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from marketmood.core.limits import MAX_STATES

_PROBABILITIES = {"transition", "start", "emission", "frequencies"}
_POSITIVE = {"variances", "scale", "scales", "dof", "unit", "first_noise"}
_SWITCHING_NUMBERS = (
    *("reversion", "dof", "even_levels", "shared_noise", "open_ended"),
    *("reference", "unit", "first_noise", "noise_rate"),
)


class _Diagnostics(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)

    converged: bool
    iterations: int
    empty_states: list[int]


class _Header(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)

    method: str
    options: dict[str, Any]
    states: int = Field(ge=1, le=MAX_STATES)
    diagnostics: _Diagnostics
    parameters: list[str]


def check_format_1(header: dict[str, Any], parameters: Mapping[str, np.ndarray]) -> None:
    """Raises `ValueError` or `KeyError` unless the header and the arrays fit together."""
    checked = _Header.model_validate(header)
    for key, value in parameters.items():
        if value.dtype.kind not in "biuf" or not value.dtype.isnative or np.isnan(value).any():
            raise ValueError(f"'{key}' should hold numbers")
    for key, shape in _shapes(checked.method, checked.states, checked.options).items():
        value = parameters[key]
        if value.shape != shape:
            raise ValueError(f"'{key}' should have the shape {shape}, not {value.shape}")
        if (shape and key != "as_fitted") and value.dtype != _float_type(checked.method, key):
            raise ValueError(f"'{key}' should hold {_float_type(checked.method, key)}, not {value.dtype}")
        if not _possible(key, value):
            raise ValueError(f"'{key}' holds an impossible value")


def _shapes(method: str, states: int, options: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    """Nothing is known of a user's own method."""
    row, square = (states,), (states, states)
    match method:
        case "switching" | "oracle":
            rows = dict.fromkeys(("start", "drift", "scale"), row)
            return {"transition": square, **rows, **dict.fromkeys(_SWITCHING_NUMBERS, ())}
        case "majority":
            return {"frequencies": row}
        case "gaussian_hmm":
            return {"transition": square, "means": row, "variances": row, "usual_return": (2,)}
        case "paper_hmm":
            bins = options["bins"]
            return {"transition": square, "emission": (states, bins), "edges": (bins - 1,), "as_fitted": row}
        case "paper_rnn":
            bins, hidden = options["bins"], options["hidden"]
            weights = {"W": (bins, hidden), "V": (hidden, hidden), "U": (states, hidden)}
            return {"edges": (bins - 1,), **weights, "b": (1, hidden), "e": (states, 1)}
        case "lstm":
            hidden = options["hidden"]
            weights = {"gates": (states + 2 + hidden, 4 * hidden), "head": (states, hidden)}
            return {"pull": (), "anchor": (), "means": row, "scales": row, **weights, "bias": row}
    return {}


def _float_type(method: str, key: str) -> str:
    weights = method in ("paper_rnn", "lstm") and key not in ("edges", "means", "scales")
    return "float32" if weights else "float64"


def _possible(key: str, value: np.ndarray) -> bool:
    if key in _PROBABILITIES:
        return bool(value.min() >= 0 and np.allclose(value.sum(axis=-1), 1, atol=1e-5))
    if key == "edges" and (np.diff(value) < 0).any():
        return False
    return bool(np.isfinite(value).all() and (key not in _POSITIVE or value.min() > 0))
