"""Fitted scikit-learn estimators among a method's parameters, stored by skops without pickle.

skops builds only the types that it is told to trust, so a file cannot name other code to be run.
"""

from importlib import import_module
from typing import Any

from marketmood.core.errors import InputError

# skops trusts scikit-learn's estimators. These modules define their inner parts, and only compute.
_PARTS = {
    "scipy._lib.array_api_compat.numpy._aliases",
    "scipy.interpolate._bsplines",
    "sklearn.calibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor",
    "sklearn.feature_selection._univariate_selection",
    "sklearn.gaussian_process._gpc",
    "sklearn.gaussian_process.kernels",
    "sklearn.metrics._classification",
    "sklearn.metrics._dist_metrics",
    "sklearn.metrics._scorer",
    "sklearn.model_selection._split",
    "sklearn.neighbors._ball_tree",
    "sklearn.neighbors._kd_tree",
    "sklearn.neural_network._stochastic_optimizers",
    "sklearn.tree._tree",
    "sklearn.utils._bunch",
}


def holds_estimators(value: Any) -> bool:
    """Whether it is an estimator, or a list or dict of them."""
    if isinstance(value, list | tuple | dict):
        return any(map(holds_estimators, value.values() if isinstance(value, dict) else value))
    return hasattr(value, "get_params")


def estimator_bytes(estimator: Any, key: str) -> bytes:
    from skops import io

    try:
        raw: bytes = io.dumps(estimator)
    except TypeError as error:
        raise InputError(f"the parameter '{key}' cannot be stored: {error}") from None
    _trusted_types(raw, key)  # so that nothing is saved that cannot be loaded
    return raw


def estimator_from(raw: bytes, key: str) -> Any:
    from skops import io

    return io.loads(raw, trusted=_trusted_types(raw, key))


def _trusted_types(raw: bytes, key: str) -> list[str]:
    from skops import io

    names: list[str] = io.get_untrusted_types(data=raw)
    for name in names:
        module, _, part = name.rpartition(".")
        # A module also holds what it imports, which may be anything.
        if (
            module not in _PARTS
            or getattr(getattr(import_module(module), part, 0), "__module__", "") != module
        ):
            raise InputError(
                f"the parameter '{key}' holds {name}, and a saved model may hold only scikit-learn's own "
                "classes, since loading it runs no other code; do that step in the method itself"
            )
    return names
