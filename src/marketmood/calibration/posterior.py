"""The result of a calibration."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from marketmood.calibration.checks import trade_offs
from marketmood.core.archive import Contents
from marketmood.core.files import write_whole
from marketmood.core.targets import load_target

if TYPE_CHECKING:
    from marketmood.calibration.estimator import Estimator

_TABLES = ("series", "draws", "parameters", "checks", "moments", "hidden", "paths")
_PLAIN = ("model", "prices", "priors", "values", "config", "sampler", "coverage", "failed_share", "notes")
_MOST_NAMED = 4


class CalibrationWarning(UserWarning):
    """The series lies outside what the model can produce, or the sampler did not converge."""


@dataclass(frozen=True, repr=False, eq=False)
class Posterior:
    """What `calibrate` returns. Read `findings()` first, since it says whether the draws can be trusted."""

    model: str
    prices: bool  # whether the series is of prices
    series: pd.DataFrame  # its one column, `value`, is the series as it was fitted
    priors: dict[str, Any]
    draws: pd.DataFrame  # equally weighted draws, with a column for each free parameter
    parameters: pd.DataFrame  # each free parameter's median, 90% interval, and whether it is identified
    values: dict[str, Any]  # every parameter, fixed or free, at the one point that `config` simulates
    config: dict[str, Any]  # a config for `marketmood run` that simulates the calibrated model
    sampler: dict[str, Any]  # the sampler's own figures, by name
    checks: pd.DataFrame  # a row for each fact of the series, set against runs from the posterior
    moments: pd.DataFrame  # Franke and Westerhoff's nine moments; empty unless there are 500 prices or more
    coverage: dict[str, float]  # joint moment coverage at `values` and over the `posterior`; and the `runs`
    hidden: pd.DataFrame  # for each hidden quantity, its mean and the columns `_low` and `_high`
    paths: pd.DataFrame  # bands and a few examples of runs from the posterior, at some steps
    failed_share: float  # of runs from the posterior, those that froze or exploded
    notes: list[str]  # on data errors that were left out
    estimator: "Estimator | None" = field(default=None)  # the trained estimator, if there is no likelihood

    @property
    def outside(self) -> bool:
        """Whether the series lies outside what the model can produce. If so, the draws estimate nothing."""
        return self.failed_share > 0.5 or bool((self.checks["verdict"] == "outside").any())

    @property
    def converged(self) -> bool:
        """Whether the sampler passed its own checks."""
        return self.sampler["converged"]

    @property
    def log_evidence(self) -> float | None:
        """The log marginal likelihood, or None. For prices, it is that of their returns in percent."""
        return self.sampler.get("log_evidence")

    @property
    def joint_coverage(self) -> float | None:
        """The share of runs at `values` with all nine moments inside the series' own 95% intervals."""
        return self.coverage.get("values")

    @property
    def unidentified(self) -> list[str]:
        """The names of the free parameters that the data say little about."""
        return self._parameters_where(self.parameters["identified"] == "no")

    def cautions(self) -> list[str]:
        """Why the draws cannot be trusted, gravest first. Empty if they can."""
        cautions = []
        if self.outside:
            missed = self.checks[self.checks["verdict"] == "outside"].sort_values("p_value")
            reasons = [
                f"{row.label}: {row.observed:.3g}, against {row.low:.3g} to {row.high:.3g} in its runs."
                for row in missed.head(_MOST_NAMED).itertuples()
            ]
            if self.failed_share > 0.5:
                reasons.append(f"Of its runs, {self.failed_share:.0%} froze or exploded.")
            cautions.append(
                f"This series lies outside what the model '{self.model}' can produce under these priors. "
                f"{' '.join(reasons)} No posterior is offered: the draws only show the model's nearest "
                "imitation, and estimate nothing."
            )
        if not self.converged:
            more = "draws" if self.sampler["route"] == "likelihood" else "simulations"
            cautions.append(
                f"The sampler did not converge, so the intervals may be wrong; ask for more {more}."
            )
        return cautions

    def findings(self) -> list[str]:
        """The verdict in sentences, gravest first."""
        found = self.cautions()
        if self.outside:
            return found
        found.append(f"No check puts this series outside what the model '{self.model}' can produce.")
        if self.converged:
            found.append("The sampler converged.")
        if strained := self.checks.loc[self.checks["verdict"] == "strained", "label"].tolist():
            found.append(f"The model rarely matches these facts: {'; '.join(strained)}.")
        if self.unidentified:
            found.append(f"The data did not identify {', '.join(self.unidentified)}.")
        if weak := self._parameters_where(self.parameters["identified"] == "weakly"):
            found.append(f"The data identified {', '.join(weak)} only weakly.")
        if not (self.unidentified or weak):
            found.append("The data identified every parameter.")
        for first, second, correlation in trade_offs(self.draws)[:_MOST_NAMED]:
            found.append(
                f"{first} and {second} trade off against each other (correlation {correlation:.2f})."
            )
        if piled := self._parameters_where(self.parameters["at_edge"]):
            found.append(
                f"The draws of {', '.join(piled)} pile up at an end of the prior; widen it if you can."
            )
        return found

    def save(self, folder: str | Path, title: str = "the series") -> Path:
        """Write the files of `marketmood calibrate` into a folder, and return the path of the page."""
        # Loaded by name, so that a change to the page redoes no calibration in the workflow.
        report = load_target("marketmood.calibration.page:calibration_report")(self, title)
        for name, content in report.files.items():
            write_whole(Path(folder).expanduser() / name, content)
        return Path(folder).expanduser() / next(iter(report.files))

    def contents(self) -> Contents:
        tables = {f"{name}.parquet": getattr(self, name) for name in _TABLES}
        return tables | {"posterior.json": {name: getattr(self, name) for name in _PLAIN}}

    @classmethod
    def from_contents(cls, contents: Mapping[str, Any]) -> "Posterior":
        return cls(**{name: contents[f"{name}.parquet"] for name in _TABLES}, **contents["posterior.json"])

    def _parameters_where(self, chosen: pd.Series) -> list[str]:
        return self.parameters.loc[chosen, "parameter"].tolist()

    def __repr__(self) -> str:
        shown = self.parameters[["parameter", "median", "low", "high", "identified"]]
        table = [] if self.outside else [shown.to_string(index=False, float_format="{:.4g}".format)]
        return "\n".join([f"Posterior({self.model}, draws={len(self.draws):,})", *self.findings(), *table])
