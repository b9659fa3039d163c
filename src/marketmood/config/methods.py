"""An entry of an experiment's `methods`: a built-in method, or a class in the user's own file."""

from dataclasses import dataclass
from inspect import isabstract
from pathlib import Path
from typing import Any

from marketmood.config.base import KeyProblem, Settings
from marketmood.config.catalog import METHODS, ROLES, Listing
from marketmood.errors import InputError, suggest
from marketmood.targets import load_target


@dataclass(frozen=True)
class MethodChoice:
    origin: dict[str, str]  # `use`, or `file` and `class`
    listing: Listing
    options: Settings

    @classmethod
    def parse(cls, name: str, given: dict[str, Any]) -> "MethodChoice":
        options = dict(given)
        if "file" in options or "class" in options:
            origin = {key: str(options.pop(key, "")) for key in ("file", "class")}
            if not all(origin.values()):
                raise KeyProblem(name, "a method of your own needs both 'file' and 'class'")
            origin["file"] = str(Path(origin["file"]).expanduser().resolve())
            listing = _users_listing(name, origin["file"], origin["class"])
        else:
            origin = {"use": str(options.pop("use", name))}
            if origin["use"] not in METHODS:
                hint = suggest(origin["use"], METHODS)
                raise KeyProblem(name, f"unknown method; {hint} (your own needs 'file' and 'class')")
            listing = METHODS[origin["use"]]
        return cls(origin, listing, listing.options.parse(options, name))

    def dump(self) -> dict[str, Any]:
        return {**self.origin, **self.options.model_dump(mode="json")}


def _users_listing(name: str, file: str, class_name: str) -> Listing:
    if not file.endswith(".py"):
        raise KeyProblem(f"{name}.file", f"should be a .py file, not {file}")
    target = f"{file}:{class_name}"
    try:
        kind = load_target(target)
    except InputError as error:
        raise KeyProblem(name, str(error)) from None
    if not (isinstance(kind, type) and issubclass(kind, Settings) and hasattr(kind, "role")):
        raise KeyProblem(name, f"{class_name} should be a subclass of marketmood.Method")
    if isabstract(kind):
        raise KeyProblem(name, f"{class_name} should define {' and '.join(sorted(kind.__abstractmethods__))}")
    if kind.role not in ROLES:
        raise KeyProblem(name, f"{class_name}.role is {kind.role!r}; {suggest(str(kind.role), ROLES)}")
    return Listing(target, kind, kind.role, "other")
