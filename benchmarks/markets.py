"""The simulated markets on which recovery is measured, as keywords of `simulate`.

All but the presets change one or two things in the paper's section 3.
"""

from marketmood.market.presets import preset

STORMS = {"levels": [0.015, 0.03, 0.07], "stay": 0.99}
MARKETS = {
    "section 3": {},
    "lifelike": preset("lifelike"),
    "stormy": {"market": {"volatility": STORMS}},
    "noisy": {"observe": {"noise": 0.02}},
    "faint": {"sentiment": {"strength": 0.1}},
    "sparse": {"market": {"agents": 50}},
    "stormy and noisy": {"market": {"volatility": STORMS}, "observe": {"noise": 0.02}},
    "stormy, starting at 160": {"market": {"volatility": STORMS, "start_price": 160}},
    "every tenth step": {"market": {"steps": 5000}, "observe": {"every": 10}},
    "order book": {"market": {"mechanism": "book"}},
    "section 4": {"market": {"steps": 5000}, "sentiment": {"stay": [0.97, 1]}},
    "short-lived": {"sentiment": {"stay": [0.6, 0.8]}},
    "weak": {"sentiment": {"levels": [0.3, 0, -0.3]}},
    "thin": {"market": {"agents": 100}},
    "uneven": {"sentiment": {"levels": [1.5, 0.7, -1]}},
    "two states": {"sentiment": {"levels": [1, -1]}},
    "four states": {"sentiment": {"levels": [1.5, 0.5, -0.5, -1.5]}},
    "four uneven": {"sentiment": {"levels": [2, 1.2, 0, -1.6]}},
    "long": {"market": {"steps": 50_000}},
    "volatility": {"market": {"volatility": STORMS}, "recover": "volatility"},
    "participation": {
        "market": {"participation": {"levels": [0.03, 0.1, 0.3], "stay": 0.99}},
        "recover": "participation",
    },
}
