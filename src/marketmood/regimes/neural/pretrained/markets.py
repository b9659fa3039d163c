"""Simulating the markets that the network trains on, a shard at a time."""

import warnings
from collections.abc import Mapping
from random import Random
from typing import Any, NamedTuple

import numpy as np
from pydantic import Json

from marketmood.core.archive import Contents
from marketmood.core.limits import MIN_PRICES
from marketmood.core.seeds import stream
from marketmood.market.failures import MarketFailure
from marketmood.market.simulation import simulate_replicate
from marketmood.market.truth import StateSpace
from marketmood.regimes.neural.pretrained.prior import draw_scenario


class Labelled(NamedTuple):
    log_prices: np.ndarray  # (T,) in single precision, measured from the first
    labels: np.ndarray  # (T,) the true states
    states: int


def simulate_markets(prior: Json[dict[str, Any]], seed: int, replicates: range) -> Contents:
    """A market for each replicate, but for those that fail, never trade, or are too short to fit."""
    # Markets get seeds of their own, so that no experiment can be tested on a run that was trained on.
    own_seed = int(stream(seed, "pretraining").integers(1 << 62))
    kept, numbers = [], []
    for replicate in replicates:
        scenario = draw_scenario(prior, Random(f"{own_seed} {replicate}"))
        try:
            # A wide prior holds thin markets that stop trading, and the network should know them too.
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                run = simulate_replicate(StateSpace.of(scenario), own_seed, replicate)
        except MarketFailure:
            continue
        if len(run.prices) >= MIN_PRICES and np.ptp(run.prices) > 0:
            log_prices = np.log(run.prices / run.prices[0])
            kept.append(Labelled(log_prices.astype(np.float32), run.states.astype(np.int8), scenario.states))
            numbers.append(replicate)
    return {
        "log_prices.npy": np.concatenate([np.zeros(0, np.float32), *(one.log_prices for one in kept)]),
        "labels.npy": np.concatenate([np.zeros(0, np.int8), *(one.labels for one in kept)]),
        "lengths.npy": np.array([len(one.labels) for one in kept], np.int64),
        "replicates.npy": np.array(numbers, np.int64),
        "states.npy": np.array([one.states for one in kept], np.int64),
    }


def markets_in(shard: Mapping[str, Any], wanted: int) -> list[Labelled]:
    """Those of the first `wanted` replicates. A shard of an earlier, larger run may hold more."""
    ends = shard["lengths.npy"].cumsum()
    log_prices, labels = (np.split(shard[name], ends) for name in ("log_prices.npy", "labels.npy"))
    return list(
        map(Labelled, log_prices, labels, shard["states.npy"][shard["replicates.npy"] < wanted].tolist())
    )
