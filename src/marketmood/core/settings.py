"""What all settings share: no unknown keys, no NaN, and errors that name the key."""

import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from marketmood.core.errors import InputError, suggest

_EXPONENT = re.compile(r"\d+(\.\d+)?[eE]\d\d?")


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
        for key, value in given.items():
            if key not in cls.model_fields:
                hint = suggest(str(key), cls.model_fields) if cls.model_fields else "there are no options"
                if key == "states":
                    hint = "the number of the sentiment's levels sets the number of states"
                raise KeyProblem(str(key), f"unknown key; {hint}")
            if isinstance(value, bool) and cls.model_fields[key].annotation in (int, float):
                raise KeyProblem(key, f"should be a number, not {value}")
        # YAML reads 1e3 as text.
        wholes = [
            key for key in given if cls.model_fields[key].annotation is int and isinstance(given[key], str)
        ]
        return {**given, **{key: float(given[key]) for key in wholes if _EXPONENT.fullmatch(given[key])}}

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


class KeyedError(InputError, KeyProblem):
    """A settings error for the user. Raised inside a validator, its key joins the outer path."""

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}" if self.key else self.problem
