"""Finding a method, agent, forecaster or calibrated model, by its name or in a user's file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import isabstract
from pathlib import Path
from typing import Any, Generic, TypeVar

from marketmood.core.errors import InputError, suggest
from marketmood.core.names import named_entries
from marketmood.core.settings import KeyProblem, Settings
from marketmood.core.targets import load_target


@dataclass(frozen=True)
class Listing:
    target: str  # `module:Class`, or `file.py:Class` for a user's own
    # The options alone, so that checking a config need not import the class, and with it NumPy.
    light_options: type[Settings] | None = None

    @property
    def options(self) -> type[Settings]:
        return self.light_options or load_target(self.target)


Listed = TypeVar("Listed", bound=Listing)


@dataclass(frozen=True)
class Choice(Generic[Listed]):
    """An entry of a config: which class, and its options."""

    use: str | None  # the built-in name, or None for a user's class
    listing: Listed
    options: Settings

    def dump(self) -> dict[str, Any]:
        """The entry as a config has it."""
        file, _, name = self.listing.target.rpartition(":")
        origin = {"use": self.use} if self.use else {"file": file, "class": name}
        return {**origin, **self.options.model_dump(mode="json")}

    @property
    def name(self) -> str:
        """The built-in name, or that of the user's class."""
        return self.use or self.listing.target.rpartition(":")[2]

    def build(self) -> Any:
        """An instance of the class, which is imported now."""
        return load_target(self.listing.target).parse(self.options.model_dump(mode="json"))


def dump_all(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {name: entry.dump() for name, entry in entries.items()}


class Registry(dict[str, Listed]):
    """The built-in classes of one kind, by name."""

    def __init__(
        self, noun: str, base: str, describe: Callable[[str, Any], Listed], built_in: Mapping[str, Listed]
    ) -> None:
        """`base` is the target of the class to subclass. `describe` lists a user's class under its target."""
        super().__init__(built_in)
        self._noun, self._base, self._describe = noun, base, describe

    def choose(self, name: str, given: Mapping[str, Any]) -> Choice[Listed]:
        """Check a config's entry, with `use` for a variant, or `file` and `class` for a user's own."""
        options, use = dict(given), None
        try:
            if "file" in options or "class" in options:
                listing = self._in_file(options.pop("file", ""), options.pop("class", ""))
            elif (use := str(options.pop("use", name))) in self:
                listing = self[use]
            else:
                ways = "a variant needs 'use', and your own needs 'file' and 'class'"
                raise InputError(f"unknown {self._noun}; {suggest(use, self)} ({ways})")
        except InputError as error:
            raise KeyProblem(name, str(error)) from None
        return Choice(use, listing, listing.options.parse(options, name))

    def choose_all(self, given: Any) -> dict[str, Choice[Listed]]:
        """Check a config's list of entries."""
        return {name: self.choose(name, options) for name, options in named_entries(given).items()}

    def load(self, given: Any) -> tuple[str, Any]:
        """The name and the class of what a library call was given: a built-in name, or a class."""
        if isinstance(given, str):
            if given not in self:
                raise InputError(f"unknown {self._noun} '{given}'; {suggest(given, self)}")
            return given, load_target(self[given].target)
        if not (isinstance(given, type) and issubclass(given, load_target(self._base))):
            base = self._base.rpartition(":")[2]
            raise InputError(f"{self._noun} should be a name or a subclass of {base}, not {given!r:.60}")
        self._check("", given)
        return given.__name__, given

    def _in_file(self, file: Any, name: Any) -> Listed:
        if not (file and name):
            raise InputError(f"your own {self._noun} needs both 'file' and 'class'")
        if not str(file).endswith(".py"):
            raise InputError(f"'file' should be a .py file, not {file}")
        target = f"{Path(file).expanduser().resolve()}:{name}"
        kind = load_target(target)
        if not (isinstance(kind, type) and issubclass(kind, load_target(self._base))):
            raise InputError(f"{name} should be a subclass of marketmood.{self._base.rpartition(':')[2]}")
        return self._check(target, kind)

    def _check(self, target: str, kind: Any) -> Listed:
        if isabstract(kind):
            raise InputError(
                f"{kind.__name__} should define {' and '.join(sorted(kind.__abstractmethods__))}"
            )
        return self._describe(target, kind)
