"""Naming the file and line of a mistake in an agent."""

import re
from pathlib import Path
from traceback import extract_tb
from typing import Any

import numpy as np

from marketmood.core.errors import InputError
from marketmood.market.agents.agent import Agent
from marketmood.market.agents.reading import reached_functions
from marketmood.market.agents.views import MarketView, Trader

_COLOUR = re.compile(r"\x1b\[\d*m")
# Lines of numba's that only lead up to the cause.
_PREAMBLE = re.compile(r"Failed in |Resolution failure|Internal error|During: |^\s*$")
_REPEATS = 1000


def compile_error(kind: type[Agent], error: Exception) -> InputError:
    """numba reports the cause first and then each caller, so the first of the user's lines is the place."""
    text = _COLOUR.sub("", str(error))
    files = {Path(file).name: file for file in _files(kind)}
    found = re.search(rf'({"|".join(map(re.escape, files))})(?: \(|", line )(\d+)', text)
    # The innermost error that lies in the user's code; deeper ones are about numba's own.
    nested = text.split("raised a specific error:")
    theirs = [one for one in nested if found and found[0] in one.partition("raised from")[0]]
    innermost = theirs[-1] if theirs else text
    lines = [line.strip() for line in innermost.splitlines() if not _PREAMBLE.search(line)] or [repr(error)]
    cause = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
    cause = re.sub(r"No implementation of .* >>> ", "the arguments do not suit ", cause)
    place = (files[found[1]], int(found[2])) if found else _start(kind)
    return InputError(f"{place[0]}, line {place[1]}: {kind.__name__} cannot be compiled: {cause:.300}")


def turn_error(agent: Agent, error: Exception, market: np.void, me: np.void) -> InputError:
    """Compiled code keeps no line numbers, so the turn is taken again in Python until it fails."""
    kind, rng = type(agent), np.random.default_rng(0)
    place = _start(kind)
    for _ in range(_REPEATS):
        try:
            with np.errstate(all="ignore"):
                agent.act(_as_object(MarketView, market), _as_object(Trader, me), rng)
        except Exception as again:
            frames = [frame for frame in extract_tb(again.__traceback__) if frame.filename in _files(kind)]
            place = frames[-1].filename, frames[-1].lineno or 0
            break
    cause = f"{kind.__name__} failed at step {market['step']}: {type(error).__name__}: {error}"
    return InputError(f"{place[0]}, line {place[1]}: {cause}")


def _as_object(kind: type, record: np.void) -> Any:
    made = kind()
    vars(made).update({name: record[name].copy() for name in record.dtype.names or ()})
    return made


def _files(kind: type[Agent]) -> set[str]:
    return {function.__code__.co_filename for function in reached_functions(kind)}


def _start(kind: type[Agent]) -> tuple[str, int]:
    return kind.act.__code__.co_filename, kind.act.__code__.co_firstlineno
