"""The herding paper's figures, for each series on which its models run."""

from marketmood.report.options import Drawing
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.experiment import PriceExperiment

_DRAW = "marketmood.returns.figures.jobs"
_DENSITY_FIGURES = {"paper_arch": 2, "paper_arch_sn": 3, "paper_arch_sn_beta": 4}


def drawings(name: str, experiment: PriceExperiment, series: str) -> dict[str, Drawing]:
    """Those of one series or, without a series, that of the holder network."""
    if not series:
        return _network(name, experiment)
    title, found = experiment.sources[series].title, {}
    uses = {choice.use for choice in experiment.models.values()}
    if uses & _DENSITY_FIGURES.keys():
        caption = f"Figure 1. Returns of {title}. The dotted line splits the train part from the test part."
        found["figure1"] = Drawing(f"{_DRAW}:split", caption, {"prices", "scores"}, {"title": title})
    for use, number in _DENSITY_FIGURES.items():
        if use in uses:
            caption = (
                f"Figure {number}. {FORECASTERS[use].label} on {title}: the particles' forecast of one "
                "return, from the first seed. The lower row has a log scale, which shows the tails."
            )
            found[f"figure{number}"] = Drawing(
                f"{_DRAW}:densities", caption, {"scores"}, {"use": use, "title": title}
            )
    # A pool's herd is that of herding_sv, and needs no panel of its own.
    herds = [
        model
        for model in sorted(set(experiment.compare or experiment.models))
        if hasattr(experiment.models[model].options, "agents")
        and experiment.models[model].use not in ("mixture", "ensemble", None)
    ]
    if herds:
        caption = (
            f"The filtered share of buyers in {title}, given the returns up to each step. It is a hidden "
            "state of the model, and no measurement of real investors."
        )
        found["buyers"] = Drawing(
            f"{_DRAW}:buyers", caption, {"prices", "scores"}, {"title": title, "models": herds}
        )
    return {f"{name}_{series}_{figure}": drawing for figure, drawing in found.items()}


def _network(name: str, experiment: PriceExperiment) -> dict[str, Drawing]:
    if experiment.network is None:
        return {}
    source = experiment.network.holders.name
    caption = f"The holders in {source} who are not insiders, joined where often mentioned together."
    return {f"{name}_network": Drawing(f"{_DRAW}:holders", caption, {"network"}, {"source": source})}
