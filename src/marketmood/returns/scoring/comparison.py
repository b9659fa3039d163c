"""All models' outcomes on one series, scored side by side. The command and the workflow share it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.archive import Contents
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.outcome import Outcome
from marketmood.returns.scoring.horizons import horizon_record
from marketmood.returns.scoring.likelihoods import likelihood_table
from marketmood.returns.scoring.outlook import OutlookTables, on_one_grid
from marketmood.returns.scoring.record import Record, score_forecasts

_BY_MODEL = ("held_out", "buyers")


@dataclass(frozen=True)
class Comparison:
    """The likelihood tables take every seed of a model, and all else takes its first."""

    models: dict[str, dict[str, Any]]  # by name, each as a config has it
    steps: int  # held-out steps that were scored
    refit_steps: int  # the outlooks' parameters were fitted on so many steps
    headline: str  # the model whose outlook is shown first; empty if all failed
    held_out: dict[str, pd.DataFrame]  # by model
    buyers: dict[str, pd.DataFrame]
    tables: dict[str, pd.DataFrame]  # under the names that the workflow publishes

    @property
    def record(self) -> Record:
        return Record(*(self.tables[f"forecast_{field.name}"] for field in fields(Record)))

    @property
    def outlook(self) -> OutlookTables:
        return OutlookTables(*(self.tables[f"forecast_{field.name}"] for field in fields(OutlookTables)))

    @property
    def seeds(self) -> pd.DataFrame:
        return self.tables["log_likelihood_seeds"]

    def contents(self) -> Contents:
        members = {
            f"{kind}/{model}": rows for kind in _BY_MODEL for model, rows in getattr(self, kind).items()
        }
        tables = {f"{name}.parquet": table for name, table in (self.tables | members).items()}
        return {
            "summary.json": {
                "models": self.models,
                "steps": self.steps,
                "refit_steps": self.refit_steps,
                "headline": self.headline,
            },
            **tables,
        }

    @classmethod
    def from_contents(cls, contents: Mapping[str, Any]) -> "Comparison":
        groups: dict[str, Any] = {kind: {} for kind in (*_BY_MODEL, "tables")}
        for member in contents:
            if member.endswith(".parquet"):
                kind, _, name = member.removesuffix(".parquet").rpartition("/")
                groups[kind or "tables"][name] = contents[member]
        return cls(**contents["summary.json"], **groups)


def compare_models(
    outcomes: Mapping[str, Iterable[Outcome]],
    models: Mapping[str, Mapping[str, Any]],
    compared: Collection[str] | None = None,
) -> Comparison:
    """`outcomes` has each model's seeds in order. Only the `compared` models enter the paired tests."""
    rows, densities, firsts = [], {}, dict[str, Outcome]()
    for model, seeds in outcomes.items():
        total, count = np.zeros(1), 0
        for replicate, outcome in enumerate(seeds):
            firsts.setdefault(model, outcome)
            score = np.nan
            if "scored" in outcome.tables:
                density = outcome.tables["scored"]["log_density"].to_numpy()
                total, count, score = total + density, count + 1, density.sum()
            rows.append((model, replicate, outcome.seed, score, outcome.status, outcome.problem))
        if count:
            densities[model] = total / count
    by_seed = pd.DataFrame(
        rows, columns=["model", "replicate", "seed", "log_likelihood", "status", "problem"]
    )

    def by_model(name: str) -> dict[str, pd.DataFrame]:
        return {model: first.tables[name] for model, first in firsts.items() if name in first.tables}

    def stacked(name: str) -> pd.DataFrame:
        parts = [table.assign(model=model)[["model", *table]] for model, table in by_model(name).items()]
        return pd.concat(parts or [pd.DataFrame(columns=["model"])], ignore_index=True)

    scored = {
        model: table for model, table in by_model("scored").items() if not compared or model in compared
    }
    baselines = [model for model in scored if (use := models[model].get("use")) and FORECASTERS[use].baseline]
    challengers = scored.keys() - baselines
    record = {field.name: pd.DataFrame(columns=["model"]) for field in fields(Record)}
    record |= vars(score_forecasts(scored, baselines)) if scored else {}
    outlook = {field.name: stacked(field.name) for field in fields(OutlookTables)}
    outlook["densities"] = on_one_grid(outlook["densities"], outlook["quantiles"])
    fits = [
        (model, name, str(value)) for model, one in firsts.items() for name, value in one.parameters.items()
    ]
    tables = {f"forecast_{name}": table for name, table in (record | outlook).items()} | {
        "forecast_fits": pd.DataFrame(fits, columns=["model", "parameter", "value"]),
        "forecast_horizons": horizon_record(by_model("windows")),
        "step_densities": stacked("step_densities"),
        "log_likelihood": likelihood_table(by_seed, densities, models),
        "log_likelihood_seeds": by_seed,
    }
    steps = max(map(len, densities.values()), default=0)
    entries = {model: dict(entry) for model, entry in models.items()}
    # It is settled beforehand, since the best held-out score is often best by luck.
    headline = min(
        scored,
        key=lambda model: (entries[model].get("use") != "ensemble", model not in challengers),
        default="",
    )
    refit_steps = firsts[headline].refit_steps if headline else 0
    return Comparison(entries, steps, refit_steps, headline, by_model("held_out"), by_model("buyers"), tables)
