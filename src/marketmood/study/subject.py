"""What a job is about: a part of the study, from the whole of it down to one method at one grid point.

The rule files call it `job`, and read their inputs, params and resources off it.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from marketmood.core.errors import InputError
from marketmood.core.registry import Choice
from marketmood.papers import herding, sentiment
from marketmood.regimes.experiment import Experiment
from marketmood.regimes.figures.listing import side_by_side
from marketmood.regimes.neural.options import weights_of
from marketmood.regimes.neural.pretrained.options import Pretraining
from marketmood.report.options import Drawing
from marketmood.returns.experiment import PriceExperiment
from marketmood.returns.figures.listing import fact_drawings
from marketmood.study.config import Study


@dataclass(frozen=True)
class Subject:
    """The names are those of the rules' wildcards."""

    study: Study = field(compare=False, repr=False)
    experiment: str = ""
    point: int | None = None  # of the experiment's grid
    method: str = ""
    series: str = ""
    model: str = ""
    figure: str = ""
    table: str = ""
    drawing: Any = field(default=None, compare=False)  # the figure's Drawing
    shard: range = field(default=range(0), compare=False)

    def __str__(self) -> str:
        kinds = ("experiment", "method", "series", "model", "figure", "table")
        names = [f"{kind} {getattr(self, kind)}" for kind in kinds if getattr(self, kind)]
        return ", ".join([*names, *(f"{key} = {one}" for key, one in self.cells.items())]) or "the study"

    @property
    def settings(self) -> Any:
        """The experiment's settings, at the grid point if there is one."""
        experiment = self.study.experiments[self.experiment]
        return experiment if self.point is None else experiment.points[self.point].experiment

    @property
    def cells(self) -> dict[str, Any]:
        return {} if self.point is None else self.study.experiments[self.experiment].points[self.point].cells

    @property
    def choice(self) -> Choice[Any]:
        """The method or forecasting model."""
        return self.settings.methods[self.method] if self.method else self.settings.models[self.model]

    @property
    def source(self) -> Any:
        """Where the series' prices come from."""
        return self.settings.sources[self.series]

    @property
    def replicates(self) -> int:
        return self.settings.replicates

    @property
    def steps(self) -> int:
        """Of one run, or a guess at those of the series."""
        if isinstance(self.settings, Pretraining):
            return self.settings.mean_steps
        return self.source.rows if self.series else self.settings.market.steps

    @property
    def shard_size(self) -> int:
        return self.study.shard_size_for(self.steps)

    # Wider subjects.

    @property
    def itself(self) -> "Subject":
        return self

    @property
    def whole(self) -> "Subject":
        return Subject(self.study)

    @property
    def its_experiment(self) -> "Subject":
        return Subject(self.study, self.experiment)

    @property
    def its_point(self) -> "Subject":
        """A subject without a grid point has the first."""
        return Subject(self.study, self.experiment, self.point or 0)

    @property
    def its_series(self) -> "Subject":
        return Subject(self.study, self.experiment, series=self.series)

    @property
    def its_pretraining(self) -> "Subject | None":
        """The experiment whose weights the method reads, if any."""
        name = weights_of(self.choice)
        return Subject(self.study, name) if isinstance(name, str) else None

    # Narrower subjects.

    def experiments(self, kind: type, having: str = "") -> dict[str, "Subject"]:
        """The study's experiments of one kind, or those in which the key `having` is not empty."""
        return {
            name: Subject(self.study, name)
            for name, one in self.study.experiments.items()
            if isinstance(one, kind) and (not having or getattr(one, having))
        }

    @property
    def simulated(self) -> dict[str, "Subject"]:
        return self.experiments(Experiment)

    @property
    def scored(self) -> dict[str, "Subject"]:
        return self.experiments(Experiment, "methods")

    @property
    def pretrainings(self) -> dict[str, "Subject"]:
        return self.experiments(Pretraining)

    @property
    def side_by_side(self) -> dict[str, "Subject"]:
        return {name: Subject(self.study, name) for name in self.study.side_by_side}

    @property
    def from_paper(self) -> dict[str, "Subject"]:
        """The experiments that reproduce the sentiment paper."""
        return {name: one for name, one in self.simulated.items() if sentiment.is_papers(name, one.settings)}

    @property
    def points(self) -> list["Subject"]:
        return [replace(self, point=number) for number in range(len(self.settings.points))]

    @property
    def methods(self) -> dict[str, "Subject"]:
        return {name: replace(self.its_point, method=name) for name in self.its_point.settings.methods}

    def series_with(self, key: str) -> dict[str, dict[str, "Subject"]]:
        """By experiment and name, the series of those price experiments in which `key` is not empty."""
        return {
            name: {series: replace(one, series=series) for series in one.settings.sources}
            for name, one in self.experiments(PriceExperiment, key).items()
        }

    @property
    def models(self) -> dict[str, "Subject"]:
        return {name: replace(self.its_series, model=name) for name in self.settings.models}

    @property
    def figures(self) -> dict[str, "Subject"]:
        """Those of a series, of an experiment apart from its series, or of the study apart from those."""
        drawings: dict[str, Drawing]
        if not self.experiment:
            drawings = side_by_side(self.study.side_by_side)
        elif isinstance(self.settings, Experiment):
            drawings = sentiment.drawings(self.experiment, self.settings)
            drawings |= fact_drawings(self.experiment, self.settings)
        elif isinstance(self.settings, PriceExperiment):
            drawings = herding.drawings(self.experiment, self.settings, self.series)
        else:
            drawings = {}
        return {name: replace(self, figure=name, drawing=drawing) for name, drawing in drawings.items()}

    @property
    def all_figures(self) -> dict[str, "Subject"]:
        series = (one for by_name in self.series_with("models").values() for one in by_name.values())
        figures: dict[str, Subject] = {}
        for owner in (self.whole, *self.experiments(object).values(), *series):
            for name, figure in owner.figures.items():
                if figures.setdefault(name, figure) is not figure:
                    raise InputError(f"two experiments would both write figures/{name}; rename one of them")
        return figures
