"""Names of regimes. A name follows from a state's rank, so it means the same after every refit."""

from marketmood.core.errors import InputError

NO_REGIMES = "no regimes"
_NAMES = {
    # By the fitted scale of returns, lowest first.
    "volatility": {
        2: ("calm", "turbulent"),
        3: ("calm", "normal", "turbulent"),
        4: ("calm", "normal", "volatile", "turbulent"),
        5: ("very calm", "calm", "normal", "volatile", "turbulent"),
    },
    # By the fitted level that the price moves toward, highest first.
    "sentiment": {
        2: ("bullish", "bearish"),
        3: ("bullish", "neutral", "bearish"),
        4: ("bullish", "mildly bullish", "mildly bearish", "bearish"),
        5: ("bullish", "mildly bullish", "neutral", "mildly bearish", "bearish"),
    },
}
FORMS = tuple(_NAMES)
RANKED_NAMES = (*_NAMES["volatility"][5], *_NAMES["sentiment"][5])
ALL_NAMES = (*RANKED_NAMES, NO_REGIMES)


def names_of(form: str, states: int) -> tuple[str, ...]:
    if states != 1 and states not in _NAMES[form]:
        raise InputError(f"states should be a whole number from 1 to {max(_NAMES[form])}, not {states!r}")
    return _NAMES[form].get(states, (NO_REGIMES,))


def column_of(name: str) -> str:
    """The column that holds the regime's probability."""
    return "p_" + name.replace(" ", "_")
