"""What all settings share: no unknown keys, no NaN, and errors that name the key."""

import re
from collections.abc import Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from marketmood.core.errors import InputError, suggest

_EXPONENT = re.compile(r"\d+(\.\d+)?[eE]\d\d?")
_SWITCHES = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}


class KeyProblem(ValueError):
    """Raised by a validator to blame a key below the one being checked."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")
        self.key, self.problem = key, problem


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if given is None:
            return {}
        if not isinstance(given, Mapping):
            return given
        for key in given:
            if key not in cls.model_fields:
                hint = suggest(str(key), cls.model_fields) if cls.model_fields else "there are no options"
                if key == "states":
                    hint = "the number of the sentiment's levels sets the number of states"
                raise KeyProblem(str(key), f"unknown key; {hint}")
        return {key: _as_meant(key, value, cls.model_fields[key].annotation) for key, value in given.items()}

    @classmethod
    def parse(cls, given: Any, place: str = "") -> Self:
        """Validate, or raise one `InputError` that names the key as a path below `place`."""
        try:
            return cls.model_validate(given)
        except ValidationError as failure:
            error = failure.errors()[0]
        path = [place, *map(str, error["loc"])]
        cause = error.get("ctx", {}).get("error")
        if isinstance(cause, KeyProblem):
            path.append(cause.key)
            problem = cause.problem
        elif cause:
            problem = str(cause)
        elif error["type"] == "missing":
            problem = "is required"
        elif error["type"] in ("model_type", "dict_type"):
            problem = f"should be keys and values, not {error['input']!r:.60}"
        else:
            problem = f"{error['msg'].removeprefix('Input ')}, not {error['input']!r:.60}"
        raise KeyedError(".".join(filter(None, path)), problem)


def _as_meant(key: str, value: Any, annotation: Any) -> Any:
    """A config's `no` or `7203` can be a name, and only the key's type tells whether it is."""
    if not isinstance(value, str | int | float):
        return value
    kinds = _kinds(annotation)
    if isinstance(value, str) and value.lower() in _SWITCHES:
        # A key of no stated type gets what YAML 1.1 gives.
        if bool in kinds or annotation is Any or not kinds & {str, Path, Any}:
            value = _SWITCHES[value.lower()]
    elif isinstance(value, str) and annotation is int and _EXPONENT.fullmatch(value):
        value = float(value)  # as Snakemake's --config gives 1e3
    elif not isinstance(value, str) and kinds <= {str, Path, NoneType}:
        if type(value) is not int:
            raise KeyProblem(key, f"should be text, and was read as {value}; put it in quotes")
        value = str(value)
    if isinstance(value, bool) and kinds <= {int, float, NoneType}:
        raise KeyProblem(key, f"should be a number, not {value}")
    return value


def _kinds(annotation: Any) -> set[Any]:
    """The plain types that an annotation is built from."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return set(map(type, parts))
    if origin is Annotated:
        return _kinds(parts[0])
    inner = set().union(*map(_kinds, parts))
    return inner if origin in (Union, UnionType) else inner | {origin or annotation}


class KeyedError(InputError, KeyProblem):
    """A settings error for the user. Raised inside a validator, its key joins the outer path."""

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}" if self.key else self.problem


def switched(given: Any) -> Any:
    """For a section that may be given as `true`, which means its defaults, or as `false`."""
    return ({} if given else None) if isinstance(given, bool) else given
