"""The jobs of `marketmood regimes` and `forecast`, as scripts around hmmlearn and arch.

`python -m benchmarks.plain_commands regimes|forecast FILE FOLDER` writes tables and one figure.
"""

import logging
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

HORIZONS, PATHS, RECORD_PATHS = (1, 5, 20), 20_000, 399


def regimes(returns: pd.Series, folder: Path) -> None:
    """The command's schedule of refits. Each picks 2 to 4 states by BIC, and starts from the fit before."""
    from hmmlearn import _hmmc
    from hmmlearn.hmm import GaussianHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    values, models = returns.to_numpy()[:, None] / returns[:60].std(), {}

    def best(rows: int) -> GaussianHMM:
        for states in (2, 3, 4):
            try:
                models[states].set_params(init_params="").fit(values[:rows])
            except (KeyError, ValueError):  # the first fit, or a state that has emptied
                fresh = GaussianHMM(states, n_iter=100, tol=0.1, implementation="scaling", random_state=0)
                models[states] = fresh.fit(values[:rows])
        return min(models.values(), key=lambda model: model.bic(values[:rows]))

    first, labels = 60, np.full(len(values), -1)
    while first < len(values):
        model, end = best(first), first + max(20, first // 10)
        # hmmlearn has no public filter.
        densities = model._compute_likelihood(values[:end]) + 1e-200
        filtered = _hmmc.forward_scaling(model.startprob_, model.transmat_, densities)[1]
        labels[first:end] = filtered[first:, np.argsort(model.covars_.ravel())].argmax(axis=1)
        first = end
    table = returns.to_frame().assign(walk_forward=labels, hindsight=best(len(values)).predict(values))
    table.to_csv(folder / "history.csv")
    table.groupby("hindsight")["Close"].describe().to_csv(folder / "regimes.csv")
    table.reset_index(drop=True).plot(subplots=True)


def forecast(returns: pd.Series, folder: Path) -> None:
    """The five baselines that arch has: held-out records at each horizon, then a refit and its outlook."""
    from arch import arch_model
    from arch.univariate import EWMAVariance, StudentsT, ZeroMean

    values, cut = returns.to_numpy() / returns.std(), int(0.8 * len(returns))
    models = {
        "arch1": arch_model(values, vol="ARCH"),
        "garch": arch_model(values),
        "gjr": arch_model(values, o=1, dist="skewt"),
        "egarch": arch_model(values, vol="EGARCH", o=1, dist="skewt"),
        "ewma": ZeroMean(values, volatility=EWMAVariance(0.94), distribution=StudentsT()),
    }
    held_out, risk, windows = {}, {}, {}
    for name, model in models.items():
        tested = model.fit(last_obs=cut, disp="off").params
        latest = model.fit(starting_values=tested, disp="off")
        law, mean = model.distribution, tested.get("mu", 0.0)
        shape, sd = (
            tested.to_numpy()[len(tested) - law.num_params :],
            model.fix(tested).conditional_volatility,
        )
        errors = values[cut:] - mean
        held_out[name] = pd.DataFrame(
            {
                "log_density": law.loglikelihood(shape, errors, sd[cut:] ** 2, individual=True),
                "pit": law.cdf(errors / sd[cut:], shape),
                "q01": mean + sd[cut:] * law.ppf(0.01, shape),
            }
        )
        for horizon in HORIZONS[1:]:
            # arch simulates from every origin that it is given, so each window gets a short series.
            for step in range(cut, len(values) - horizon + 1, horizon * -(-cut // 8_000)):
                past = values[max(step - 250, 0) : step] - mean
                paths = model.volatility.forecast(
                    tested.to_numpy()[model.num_params : len(tested) - law.num_params],
                    past,
                    model.volatility.backcast(past),
                    model.volatility.variance_bounds(past),
                    horizon=horizon,
                    method="simulation",
                    simulations=RECORD_PATHS,
                    rng=law.simulate(shape),
                ).shocks[-1]
                total = values[step : step + horizon].sum() - horizon * mean
                windows[name, horizon, step] = np.mean(paths.sum(axis=1) < total)
        ahead = latest.forecast(horizon=HORIZONS[-1], method="simulation", simulations=PATHS)
        totals = ahead.simulations.values[-1].cumsum(axis=1)[:, np.subtract(HORIZONS, 1)]
        risk[name] = pd.DataFrame(np.quantile(totals, [0.01, 0.025, 0.05], axis=0), columns=HORIZONS)
    pd.concat(held_out).to_csv(folder / "held_out.csv")
    pd.concat(risk).to_csv(folder / "risk.csv")
    pd.Series(windows).to_csv(folder / "horizons.csv")
    pd.concat(held_out, axis=1).xs("log_density", axis=1, level=1).cumsum().plot()


if __name__ == "__main__":
    command, file, out = sys.argv[1:]
    closes = pd.read_csv(file, index_col="Date", parse_dates=True)["Close"]
    {"regimes": regimes, "forecast": forecast}[command](100 * np.log(closes).diff()[1:], Path(out))
    plt.savefig(Path(out, "figure.png"))
