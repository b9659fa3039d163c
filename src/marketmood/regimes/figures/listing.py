"""Which figures an experiment on simulated markets gets."""

from collections.abc import Sequence

from marketmood.market.process_options import RandomChain
from marketmood.regimes.experiment import Experiment
from marketmood.report.options import Drawing

DRAW = "marketmood.regimes.figures.jobs"


def drawings(name: str, experiment: Experiment) -> dict[str, Drawing]:
    if experiment.grid and experiment.methods:
        return {f"{name}_grid": _grid(name, experiment)} if len(experiment.grid) <= 2 else {}
    caption = f"The first run of {name}: prices over the true {experiment.recover}"
    of = {"quantity": experiment.recover}
    if not experiment.methods:
        return {f"{name}_run": Drawing(f"{DRAW}:first_run", f"{caption}.", {"runs"}, of)}
    drawn = any(isinstance(one, RandomChain) for one in experiment.drivers(experiment.recover)[0])
    return {
        f"{name}_comparison": Drawing(
            f"{DRAW}:comparison",
            f"Accuracy of each method in {name}: replicates as dots, and the mean with its 95% interval.",
            {"summary"},
            {"states": experiment.states},
        ),
        f"{name}_run": Drawing(
            f"{DRAW}:first_run",
            f"{caption}, and below them the path that each method decodes.",
            {"runs", "estimates"},
            {"test_from": experiment.train_steps, **of},
        ),
        f"{name}_reliability": Drawing(
            f"{DRAW}:reliability",
            f"Reliability in {name}: all replicates' steps, in ten bins by the probability given to the "
            "state named, against the share that are right, with 95% intervals. A larger dot holds more "
            "steps. Below the diagonal, a method is too sure.",
            {"summary"},
        ),
    } | {
        f"{name}_matrix_{method}": matrix(name, method, experiment.recover)
        for method, choice in experiment.methods.items()
        if drawn and experiment.has_matrix and choice.use in ("switching", "paper_hmm")
    }


def matrix(name: str, method: str, quantity: str) -> Drawing:
    caption = (
        f"Transition probabilities fitted by {method} against the true ones, for each replicate of {name}."
    )
    return Drawing(f"{DRAW}:matrix", caption, {"summary"}, {"method": method, "quantity": quantity})


def side_by_side(experiments: Sequence[str]) -> dict[str, Drawing]:
    caption = (
        "Each method's mean accuracy in each market, with its 95% interval, beside its mean confidence. "
        "A hollow mark to the right of a filled one means that the method is too sure."
    )
    return {"side_by_side": Drawing(f"{DRAW}:markets", caption, {"summaries"})} if experiments else {}


def _grid(name: str, experiment: Experiment) -> Drawing:
    states = {point.states for _, point in experiment.points}
    ending = ", with 95% intervals." if len(experiment.grid) == 1 else "."
    settings = {"keys": list(experiment.grid), "chance": 1 / states.pop() if len(states) == 1 else None}
    return Drawing(f"{DRAW}:grid", f"Mean accuracy over the grid of {name}{ending}", {"summary"}, settings)
