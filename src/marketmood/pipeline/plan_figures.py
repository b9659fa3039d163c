"""The figures and report sections of experiments on simulated markets.

The sentiment paper's figures come from the experiments that carry its five names.
"""

from marketmood.market.process_options import RandomChain
from marketmood.pipeline.plan import Plan
from marketmood.pipeline.plan_sentiment import STAGES, Planned
from marketmood.regimes.experiment import Experiment

DRAW = f"{STAGES}.sentiment_figures"
SECTIONS = f"{STAGES}.sentiment_sections"

# Experiment -> the method that the paper applies there, if any.
PAPER_EXPERIMENTS = {
    "two_groups": None,
    "hmm_single": "paper_hmm",
    "hmm_sweep": "paper_hmm",
    "rnn_single": "paper_rnn",
    "rnn_sweep": "paper_rnn",
}
_PRICE_FIGURES = {"two_groups": "figure1", "hmm_single": "figure2", "rnn_single": "figure5"}
_HISTOGRAMS = {"hmm_sweep": ("figure4", "viterbi_scores"), "rnn_sweep": ("figure6", "rnn_scores")}
_CAPTIONS = {
    "figure1": "Prices in the first run of two_groups, with equation (7). ψ is the groups' net sentiment.",
    "figure2": "Prices in the first run of hmm_single, over the true sentiment.",
    "figure4": "Share of states that Viterbi recovers in hmm_sweep, labelled as fitted and by price.",
    "figure5": "Prices in the first run of rnn_single, over the true sentiment.",
    "figure6": "Share of states that the paper's RNN recovers in rnn_sweep, on the train and test parts.",
}


def plan_presentation(plan: Plan, planned: dict[str, Planned], seed: int) -> None:
    paper = {name: one for name, one in planned.items() if _follows_paper(name, one.experiment)}
    paper_figures = []
    settings: dict[str, object]
    for name, one in planned.items():
        if name in paper:
            paper_figures += _paper_figures(plan, name, one)
        if name not in paper or name not in _PRICE_FIGURES:
            needs = {"figures": _own_figures(plan, name, one, name in paper), "summary": _some(one.summary)}
            settings = {
                "experiment": name,
                "description": _describe(one.experiment),
                "grid": list(one.experiment.grid),
            }
            plan.section(f"{SECTIONS}:experiment", settings, needs)
    if paper:
        settings = {
            "seed": seed,
            "experiments": {n: _paper_settings(one.experiment) for n, one in paper.items()},
        }
        needs = {f"{name}/runs": one.runs for name, one in paper.items()}
        needs |= {f"{name}/summary": _some(one.summary) for name, one in paper.items()}
        numbers = plan.task(
            "aggregate", f"{STAGES}.paper_numbers:run", settings, needs, label="paper"
        ).output()
        plan.table("paper", numbers)
        plan.section(f"{SECTIONS}:paper", {}, {"numbers": numbers, "figures": sorted(paper_figures)})


def _follows_paper(name: str, experiment: Experiment) -> bool:
    if name not in PAPER_EXPERIMENTS or experiment.grid:
        return False
    method = PAPER_EXPERIMENTS[name]
    return method is None or (method in experiment.methods and experiment.methods[method].use == method)


def _paper_settings(experiment: Experiment) -> dict[str, object]:
    return {"replicates": experiment.replicates, "scenario": experiment.scenario}


def _paper_figures(plan: Plan, name: str, one: Planned) -> list[str]:
    if figure := _PRICE_FIGURES.get(name):
        held_out = name == "rnn_single"
        settings = {
            "equilibrium": name == "two_groups",
            "test_from": one.experiment.train_steps if held_out else None,
        }
        return [plan.figure(figure, f"{DRAW}:prices", settings, {"runs": one.runs[0]}, _CAPTIONS[figure])]
    figure, stage = _HISTOGRAMS[name]
    figures = [
        plan.figure(
            figure,
            f"{DRAW}:{stage}",
            {"states": one.experiment.states},
            {"summary": _some(one.summary)},
            _CAPTIONS[figure],
        )
    ]
    if name == "hmm_sweep" and one.experiment.has_matrix:
        figures.append(_matrix_figure(plan, "figure3", name, "paper_hmm", one))
    return figures


def _own_figures(plan: Plan, name: str, one: Planned, in_paper: bool) -> list[str]:
    experiment = one.experiment
    summary = {"summary": _some(one.summary)}
    if experiment.grid and one.summary:
        if len(experiment.grid) > 2:
            return []
        states = {point.states for _, point in experiment.points}
        chance = 1 / states.pop() if len(states) == 1 else None
        caption = f"Mean accuracy over the grid of {name}" + (
            ", with 95% intervals." if len(experiment.grid) == 1 else "."
        )
        return [
            plan.figure(
                f"{name}_grid",
                f"{DRAW}:grid",
                {"axes": list(experiment.grid), "chance": chance},
                summary,
                caption,
            )
        ]

    figures = []
    if one.summary:
        caption = (
            f"Accuracy of each method in {name}: replicates as dots, and the mean with its 95% interval."
        )
        figures.append(
            plan.figure(
                f"{name}_comparison", f"{DRAW}:comparison", {"states": experiment.states}, summary, caption
            )
        )
    caption = f"The first run of {name}: prices over the true sentiment" + (
        ", and below them the path that each method decodes." if one.summary else "."
    )
    settings = {"equilibrium": False, "test_from": experiment.train_steps if one.summary else None}
    needs = {"runs": one.runs[0]} | {f"paths/{method}": output for method, output in one.first_paths.items()}
    figures.append(plan.figure(f"{name}_run", f"{DRAW}:prices", settings, needs, caption))

    drawn = any(isinstance(process, RandomChain) for process in experiment.drivers("sentiment")[0])
    for method, choice in experiment.methods.items():
        if not (drawn and experiment.has_matrix and choice.use in ("switching", "paper_hmm")):
            continue
        if not (in_paper and name == "hmm_sweep"):
            figures.append(_matrix_figure(plan, f"{name}_matrix_{method}", name, method, one))
        elif method != "paper_hmm":
            figures.append(_matrix_figure(plan, f"figure3_{method}", name, method, one))
    return figures


def _matrix_figure(plan: Plan, figure: str, name: str, method: str, one: Planned) -> str:
    caption = (
        f"Transition probabilities fitted by {method} against the true ones, for each replicate of {name}."
    )
    return plan.figure(figure, f"{DRAW}:matrix", {"method": method}, {"summary": _some(one.summary)}, caption)


def _describe(experiment: Experiment) -> str:
    market = experiment.market
    size = f"{experiment.replicates:,} replicates of {market.steps:,} steps, {market.agents:,} agents"
    varied = f", apart from what the grid varies: {', '.join(experiment.grid)}" if experiment.grid else ""
    return f"{size} and {experiment.states} states{varied}."


def _some(output: str | None) -> list[str]:
    return [output] if output else []
