"""Named markets. Each is a dict of `simulate`'s keywords, which are also an experiment's keys."""

from copy import deepcopy
from typing import Any

from marketmood.core.errors import InputError, suggest

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "market": {"agents": 1000, "steps": 1000, "volatility": {"mean": 0.02, "sd": 0.005}},
        "sentiment": {"levels": [1, 0, -1], "stay": [0.95, 0.98]},
    },
    "lifelike": {
        "market": {
            "agents": 300,
            "steps": 5000,
            "volatility": {
                "levels": [0.012, 0.02, 0.036, 0.08],
                "matrix": [
                    [0.99, 0.01, 0, 0],
                    [0.006, 0.988, 0.006, 0],
                    [0, 0.012, 0.984, 0.004],
                    [0, 0, 0.025, 0.975],
                ],
            },
        },
        "sentiment": {"levels": [0.2, 0, -0.2], "stay": 0.995},
    },
    # Fitted to the nine moments that Franke and Westerhoff give for the S&P 500, over as many steps.
    "lifelike_book": {
        "market": {
            "mechanism": "book",
            "agents": 600,
            "steps": 6750,
            "volatility": {
                "levels": [0.016, 0.025, 0.032, 0.05],
                "matrix": [
                    [0.997, 0.003, 0, 0],
                    [0.012, 0.98, 0.008, 0],
                    [0, 0.007, 0.991, 0.002],
                    [0, 0, 0.04, 0.96],
                ],
            },
            "value": {"sd": 0.001},
            "groups": [
                {"kind": "sentiment", "margin": 0.01, "fear": 4.5, "memory": 5},
                {"share": 0.07, "kind": "fundamentalist", "boldness": 10},
                {"share": 0.05, "kind": "chartist", "boldness": 3, "memory": 5},
                {"share": 0.05, "kind": "maker", "spread": 0.03, "skew": 0.07},
            ],
        },
        "sentiment": {"levels": [0.5, 0, -0.5], "stay": 0.996},
    },
}


def preset(name: str) -> dict[str, Any]:
    """A fresh copy of a named market, as in `simulate(**preset("lifelike"), seed=1)`."""
    if not isinstance(name, str) or name not in PRESETS:
        raise InputError(f"there is no preset {name!r:.60}; {suggest(str(name), PRESETS)}")
    return deepcopy(PRESETS[name])
