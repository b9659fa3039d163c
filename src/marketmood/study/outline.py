"""The sections of report.html, and what each shows."""

from typing import Any

from marketmood.papers.sentiment import FIGURES
from marketmood.regimes.experiment import Experiment
from marketmood.returns.experiment import PriceExperiment
from marketmood.study.calibration_subject import calibrating, simulating
from marketmood.study.subject import Subject


def outline(whole: Subject) -> list[dict[str, Any]]:
    """Each section has a `kind`, which names a function in `report`, and that function's arguments."""
    sections: list[dict[str, Any]] = []
    sections += [{"kind": "side_by_side", "names": list(whole.side_by_side)}] if whole.side_by_side else []
    from_paper = {figure for one in whole.from_paper.values() for figure in one.figures if figure in FIGURES}
    for name, one in whole.simulated.items():
        figures = [figure for figure in one.figures if figure not in from_paper]
        if figures or name not in whole.from_paper:
            about = {"name": name, "description": _described(one.settings), "grid": list(one.settings.grid)}
            finding = {"quantity": one.settings.recover, "compared": name in whole.side_by_side}
            sections.append({"kind": "experiment", **about, **finding, "figures": figures})
    if from_paper:
        sections.append({"kind": "paper", "figures": sorted(from_paper)})
    for name, one in whole.pretrainings.items():
        sizes = {"markets": one.settings.markets, "updates": one.settings.training.updates}
        sections.append({"kind": "pretraining", "name": name, **sizes})
    for name, one in whole.experiments(PriceExperiment).items():
        titles = {series: source.title for series, source in one.settings.sources.items()}
        applied = any(map(one.settings.network_keys, one.settings.models.values()))
        sections.append({"kind": "prices", "name": name, "titles": titles, "network_applied": applied})
    return sections + [{"kind": "stored", "name": name} for name in simulating(whole) | calibrating(whole)]


def _described(experiment: Experiment) -> str:
    market = experiment.market
    size = f"{experiment.replicates:,} replicates of {market.steps:,} steps, {market.agents:,} agents"
    varied = f", apart from what the grid varies: {', '.join(experiment.grid)}" if experiment.grid else ""
    return f"{size} and {experiment.states} states{varied}."
