"""The agent market's parameters, which are its config keys joined by dots, as in `market.groups.1.share`."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from marketmood.calibration.options import Parameters
from marketmood.core.errors import InputError
from marketmood.market.options import Scenario

# The market that is calibrated when no priors are given.
# Its volatility has calm and stormy spells, and spreads widen after a fall.
DEFAULT_FIXED: dict[str, Any] = {
    "market.agents": 100,
    "market.participation": 0.25,
    "market.groups": [{"kind": "sentiment"}],
    "market.volatility.levels": [1, 2],
    "market.volatility.matrix": [[0.99, 0.01], [0.01, 0.99]],
    "sentiment.levels": [1, 0, -1],
}
DEFAULT_PRIORS: dict[str, Any] = {
    "sentiment.strength": [0, 0.8],
    "sentiment.stay": {"logit_uniform": [0.98, 0.9998]},
    "market.growth": [0, 0.0008],
    "market.volatility.strength": {"log_uniform": [0.004, 0.05]},
    "market.volatility.levels.1": {"log_uniform": [1.1, 4]},
    "market.volatility.matrix.0.1": {"log_uniform": [0.0003, 0.02]},
    "market.volatility.matrix.1.0": {"log_uniform": [0.0005, 0.03]},
    "market.volatility.shape": {"log_uniform": [1, 50]},
    "market.groups.0.fear": [0, 8],
    "market.groups.0.memory": {"log_uniform": [2, 40]},
}


def with_defaults(given: Parameters) -> Parameters:
    """A user's priors stand alone, over the paper's market. Fixed values alone amend the default market."""
    for key in ("market.steps", "recover"):
        if key in given.priors or key in given.fixed:
            raise InputError(
                f"{key}: is not a parameter; runs are as long as the series, and every path is read"
            )
    if given.priors:
        return given
    if "preset" in given.fixed:
        raise InputError("priors: with a preset, name the keys that are free, such as sentiment.strength")
    own = _flattened(given.fixed)

    def untouched(defaults: Mapping[str, Any]) -> dict[str, Any]:
        return {key: one for key, one in defaults.items() if not any(_replaces(new, key) for new in own)}

    return Parameters.parse({"priors": untouched(DEFAULT_PRIORS), "fixed": untouched(DEFAULT_FIXED) | own})


def scenario_at(values: Mapping[str, Any], steps: int) -> Scenario:
    """The market with these keys, and `steps` observed steps."""
    config = _config(values)
    every = config.get("observe", {}).get("every", 1)
    _put(config, "market.steps", steps * every if isinstance(every, int) else steps, values)
    return Scenario.parse(config)


def whole_numbers(parameters: Parameters) -> set[str]:
    known = _defaults(parameters.fixed)
    return {key for key in parameters.priors if type(_at(known, key.split("."))) is int}


def typical_scenario(parameters: Parameters) -> Scenario:
    """The market with each free key in the middle of its prior."""
    whole = whole_numbers(parameters)
    middles = {
        key: round(one.middle) if key in whole else one.middle for key, one in parameters.priors.items()
    }
    return scenario_at(parameters.fixed | middles, 1_000)


def _replaces(new: str, default: str) -> bool:
    """Whether a user's key takes the place of a default one: from above it, or as another process."""
    process, _, last = new.rpartition(".")
    other_kind = last in ("mean", "sd", "values", "at", "kind", "file", "levels")
    rival = {"stay": "matrix", "matrix": "stay"}.get(last)
    return (
        f"{default}.".startswith(f"{new}.")
        or (other_kind and f"{default}.".startswith(f"{process}."))
        or f"{default}.".startswith(f"{process}.{rival}.")
    )


def _flattened(given: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in given.items():
        nested = isinstance(value, Mapping) and value
        flat |= _flattened(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def _config(values: Mapping[str, Any]) -> dict[str, Any]:
    config: dict[str, Any] = {}
    rows: dict[str, set[int]] = {}
    for key in sorted(values, key=lambda key: key.count(".")):
        _put(config, key, deepcopy(values[key]), values)
        if key.split(".")[-3:-2] == ["matrix"]:
            row, _, column = key.rpartition(".")
            rows.setdefault(row, set()).add(int(column))
    # In a row of a transition matrix, the other entries share what the named ones leave.
    for key, named in rows.items():
        row = _at(config, key.split("."))
        taken = sum(row[column] for column in named)
        scale = (1 - taken) / ((sum(row) - taken) or 1)
        row[:] = [entry if column in named else round(entry * scale, 12) for column, entry in enumerate(row)]
    return config


def _put(config: dict[str, Any], key: str, value: Any, values: Mapping[str, Any]) -> None:
    parts = key.split(".")
    holder: Any = config
    for depth, part in enumerate(parts):
        place: Any = part
        if isinstance(holder, list) and (not part.isdecimal() or (place := int(part)) >= len(holder)):
            raise InputError(f"{key}: {'.'.join(parts[:depth])} is a list of {len(holder)}, counted from 0")
        if depth == len(parts) - 1:
            holder[place] = value
            return
        inner = holder[place] if isinstance(holder, list) else holder.get(place)
        if parts[depth + 1].isdecimal():
            if inner is None:
                inner = _at(
                    _defaults({k: v for k, v in values.items() if not _is_indexed(k)}), parts[: depth + 1]
                )
            if not hasattr(inner, "__len__") or isinstance(inner, str | Mapping):
                raise InputError(
                    f"{key}: {'.'.join(parts[: depth + 1])} is no list; give one among the fixed"
                )
            inner = list(inner)
        elif not isinstance(inner, dict | list):
            inner = {}
        holder[place] = holder = inner


def _is_indexed(key: str) -> bool:
    return any(map(str.isdecimal, key.split(".")))


def _defaults(values: Mapping[str, Any]) -> dict[str, Any]:
    """Every key of the market with these values, or of the paper's if they make no market alone."""
    try:
        return Scenario.parse(_config(values)).model_dump(mode="json")
    except InputError:
        return Scenario().model_dump(mode="json")


def _at(nested: Any, parts: list[str]) -> Any:
    for part in parts:
        if isinstance(nested, list):
            nested = nested[int(part)] if part.isdecimal() and int(part) < len(nested) else None
        else:
            nested = nested.get(part) if isinstance(nested, dict) else None
    return nested
