"""The tasks behind the herding paper's own parts: its figures, the holder network and the stylised facts."""

from collections.abc import Mapping

from marketmood.pipeline.plan import Needs, Plan
from marketmood.pipeline.plan_sentiment import STAGES
from marketmood.pipeline.task import Cost
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.experiment import Network, PriceExperiment, StylisedFacts
from marketmood.returns.particles.options import HerdingProcess

DRAW = f"{STAGES}.herding_figures"
DENSITY_FIGURES = {"paper_arch": "figure2", "paper_arch_sn": "figure3", "paper_arch_sn_beta": "figure4"}


def plan_paper_figures(
    plan: Plan, name: str, title: str, experiment: PriceExperiment, prices: str, scores: str
) -> list[str]:
    figures = []
    uses = {choice.use for choice in experiment.models.values()}
    if uses & DENSITY_FIGURES.keys():
        caption = f"Figure 1. Returns of {title}. The dotted line splits the train part from the test part."
        needs = {"prices": prices, "scores": scores}
        figures.append(plan.figure(f"{name}_figure1", f"{DRAW}:split", {"title": title}, needs, caption))
    for use, figure in DENSITY_FIGURES.items():
        if use in uses:
            caption = (
                f"Figure {figure[-1]}. {FORECASTERS[use].label} on {title}: the particles' forecast of one "
                "return, from the first seed. The lower row has a log scale, which shows the tails."
            )
            settings = {"use": use, "title": title}
            figures.append(
                plan.figure(f"{name}_{figure}", f"{DRAW}:densities", settings, {"scores": scores}, caption)
            )
    # The mixture's herd is that of herding_sv, and needs no panel of its own.
    herds = [
        model
        for model in sorted(set(experiment.compare or experiment.models))
        if hasattr(experiment.models[model].options, "agents") and experiment.models[model].use != "mixture"
    ]
    if herds:
        caption = (
            f"The filtered share of buyers in {title}, given the returns up to each step. It is a hidden "
            "state of the model, and no measurement of real investors."
        )
        panels, needs = {"title": title, "models": herds}, {"prices": prices, "scores": scores}
        figures.append(plan.figure(f"{name}_buyers", f"{DRAW}:buyers", panels, needs, caption))
    return figures


def plan_network(plan: Plan, experiment: str, network: Network | None) -> tuple[list[str], list[str]]:
    """The outputs of the estimate and of its picture."""
    if network is None:
        return [], []
    files = {"holders": network.holders} | ({"counts": network.counts} if network.counts else {})
    files |= {f"document {number}": path for number, path in enumerate(network.document_files())}
    cost = Cost(4000, 300 + sum(path.stat().st_size for path in files.values()) / 2e5)
    settings = {"threshold": network.threshold}
    found = plan.task("network", f"{STAGES}.network:run", settings, files=files, cost=cost).output()
    named = plan.task("network", f"{STAGES}.network:tables", {"experiment": experiment}, {"network": found})
    for table in ("network", "network_nodes", "network_edges"):
        plan.table(table, named.output())
    caption = (
        f"The holders in {network.holders.name} who are not insiders, joined where often mentioned together."
    )
    source = {"source": network.holders.name}
    return [found], [
        plan.figure(f"{experiment}_network", f"{DRAW}:network", source, {"network": found}, caption)
    ]


def plan_facts(
    plan: Plan, experiment: str, facts: StylisedFacts | None, series: Mapping[str, Needs], seed: int
) -> list[str]:
    """`series` has, by name, the outputs of its prices and of its `herding` fit, if there is one."""
    if facts is None:
        return []
    runs = {"replicates": facts.replicates, "steps": facts.market.steps, "seed": seed}
    cost = Cost(
        1000 + facts.market.steps / 2000,
        300 + facts.replicates * facts.market.steps * facts.market.agents / 5e6,
    )

    def add(stage: str, name: str, settings: Mapping[str, object], needs: Needs | None = None) -> str:
        settings = {"keys": {"experiment": experiment, "series": name}, **settings}
        output = plan.task("stylised_facts", f"{STAGES}.facts:{stage}", settings, needs, cost=cost).output()
        plan.table("stylised_facts", output)
        return output

    outputs = []
    fitted = facts.herding is None and any(needs["fit"] for needs in series.values())
    for name, needs in series.items():
        outputs.append(add("observed", name, {}, {"prices": needs["prices"]}))
        if fitted:
            outputs.append(add("fitted_herding", name, runs, {"fit": needs["fit"]}))
    if not fitted:
        outputs.append(
            add("herding", "", {**runs, "process": (facts.herding or HerdingProcess()).model_dump()})
        )
    scenario = facts.model_dump(mode="json", include={"market", "sentiment"})
    return [*outputs, add("sentiment", "", {**runs, "scenario": scenario})]
