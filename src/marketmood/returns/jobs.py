"""The workflow's job that runs one model on one series. A particle filter runs with each seed of a shard."""

from collections.abc import Sequence
from pathlib import Path

from marketmood.core.archive import Contents, read_member
from marketmood.core.errors import InputError
from marketmood.core.seeds import stream
from marketmood.prices.stored import screened
from marketmood.returns.forecaster import Forecaster
from marketmood.returns.forecasting import Backtest
from marketmood.returns.outcome import Outcome, run_model
from marketmood.returns.series import ReturnSeries


def forecast(
    prices: Path,
    model: Forecaster,
    from_network: list[str],
    train: float,
    horizons: list[int],
    seed: int,
    replicates: range,
    network: Path | None = None,
    density_steps: Sequence[int] = (),
) -> Contents:
    """`from_network` names the options that the holder network sets."""
    series, contents = ReturnSeries(screened(prices), read_member(prices, "bars.parquet")), Contents()
    if network:
        # They are checked when the model is fitted.
        model = model.model_copy(
            update={key: read_member(network, "network.json")[key] for key in from_network}
        )
    seeds = {number: int(stream(seed, number, "particles").integers(2**31)) for number in replicates}
    for replicate, own_seed in (seeds or {0: seed}).items():
        try:
            backtest = Backtest(series, train, seed=own_seed)
        except InputError as error:  # A series that is too short stops no other.
            outcome = Outcome(own_seed, "failed", str(error))
        else:
            outcome = run_model(backtest, model, horizons, density_steps, in_full=not replicate)
        contents |= outcome.contents(f"{replicate}/")
    return contents
