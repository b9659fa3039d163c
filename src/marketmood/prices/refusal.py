"""A refusal of a price file, and the ways out of it. Each way is tried before it is advised."""

from collections.abc import Callable, Sequence
from shlex import quote
from typing import Any, NamedTuple

from marketmood.core.errors import InputError

MAX_VALUES_TRIED = 6
MAX_OPTIONS_TRIED_TOGETHER = 3

# Reads the file again with these options changed, and raises unless that gives a sound series.
Trial = Callable[[dict[str, Any]], None]


class Way(NamedTuple):
    """An option that may get past a refusal."""

    advice: str
    option: str
    values: Sequence[Any] = (True,)
    shown: int = 1  # how many of the values that work are named


class Refusal(InputError):
    """`remedy` is what the user can do without an option. `row` counts the rows below the header."""

    def __init__(self, problem: str, remedy: str = "", *ways: Way, row: int | None = None) -> None:
        super().__init__(problem)
        self.problem, self.remedy, self.ways, self.row = problem, remedy, ways, row

    def advised(self, trial: Trial) -> str:
        """The problem, and those ways out that work."""
        advice, obstacles = [], []
        for way in self.ways:
            working = []
            for value in way.values[:MAX_VALUES_TRIED]:
                if obstacle := _obstacle(trial, {way.option: value}):
                    obstacles.append(obstacle)
                    continue
                working.append(_spelled(way.option, value))
                if len(working) == way.shown:
                    break
            advice += [f"{way.advice} {' or '.join(working)}"] if working else []
        useless = f"no option helps, for then {obstacles[0]}" if obstacles and not advice else ""
        useless = "" if self.problem in useless else useless
        remedies = ", or ".join(filter(None, [self.remedy, *advice]))
        return "; ".join(filter(None, [self.problem, remedies, useless]))


def _obstacle(trial: Trial, changes: dict[str, Any]) -> str | None:
    """Why the changes give no sound series. A further refusal is no obstacle if it has a way out itself."""
    try:
        trial(changes)
    except Refusal as further:
        ways = further.ways if len(changes) < MAX_OPTIONS_TRIED_TOGETHER else ()
        more = ({way.option: value} for way in ways if way.option not in changes for value in way.values[:2])
        return further.problem if all(_obstacle(trial, changes | each) for each in more) else None
    except InputError as error:
        return str(error).partition(";")[0]
    return None


def _spelled(option: str, value: Any) -> str:
    """For the command line, then for Python and configs."""
    flag = "--" + option.replace("_", "-")
    return f"{flag} ({option}=True)" if value is True else f"{flag} {quote(value)} ({option}={value!r})"
