"""The subjects of the rules in calibrate.smk."""

from dataclasses import dataclass, replace
from typing import Any

from marketmood.calibration.experiment import Calibration, CalibrationExperiment, SimulatorExperiment
from marketmood.calibration.options import Parameters
from marketmood.study.subject import Subject

# A run leaves only its summaries, and takes milliseconds, so shards can be far larger than usual.
_RUNS_PER_SHARD, _STEPS_PER_SHARD = 500, 5_000_000


@dataclass(frozen=True)
class CalibrationSubject(Subject):
    """An experiment that calibrates or simulates a model, or one of its series or models."""

    @classmethod
    def all(cls, whole: Subject, kind: type, having: str = "") -> dict[str, "CalibrationSubject"]:
        return {name: cls(whole.study, name) for name in whole.experiments(kind, having)}

    @property
    def calibration(self) -> Calibration:
        return self.settings.calibrate[self.model]

    @property
    def choice(self) -> Any:
        return self.calibration.choice if self.model else self.settings.simulator

    @property
    def parameters(self) -> Parameters:
        options = self.calibration.options
        return Parameters.model_construct(priors=options.priors, fixed=options.fixed)

    @property
    def replicates(self) -> int:
        if isinstance(self.settings, SimulatorExperiment):
            return self.settings.replicates
        return self.calibration.options.simulations if self.model else self.settings.sentiment_test.replicates

    @property
    def steps(self) -> int:
        if isinstance(self.settings, SimulatorExperiment):
            return self.settings.steps
        if self.series:
            return self.source.rows
        if not self.model:
            return self.settings.sentiment_test.markets.market.steps
        return max(self.calibration.options.steps or [source.rows for source in self.settings.prices])

    @property
    def shard_size(self) -> int:
        runs = max(self.study.shard_size, _RUNS_PER_SHARD)
        return max(1, min(runs, _STEPS_PER_SHARD // self.steps)) if self.model else super().shard_size

    @property
    def reads_prices(self) -> bool:
        return not self.model or self.choice.listing.prices

    @property
    def its_estimator(self) -> "CalibrationSubject | None":
        """One for all of the experiment's series, unless the model's likelihood is used."""
        return None if self.calibration.uses_likelihood else replace(self, series="")

    @property
    def each_series(self) -> dict[str, "CalibrationSubject"]:
        return {name: replace(self, series=name) for name in self.settings.sources}

    @property
    def series_that_set_steps(self) -> list["CalibrationSubject"] | None:
        return None if self.calibration.options.steps else list(self.each_series.values())

    @property
    def calibrations(self) -> dict[str, dict[str, "CalibrationSubject"]]:
        """By series and model."""
        return {
            series: {model: replace(one, model=model) for model in self.settings.calibrate}
            for series, one in self.each_series.items()
        }


def calibrating(whole: Subject, having: str = "") -> dict[str, CalibrationSubject]:
    return CalibrationSubject.all(whole, CalibrationExperiment, having)


def simulating(whole: Subject) -> dict[str, CalibrationSubject]:
    return CalibrationSubject.all(whole, SimulatorExperiment)
