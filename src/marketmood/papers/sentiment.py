"""The sentiment paper's figures, which come from the experiments that carry its five names."""

from marketmood.regimes.experiment import Experiment
from marketmood.regimes.figures import listing
from marketmood.report.options import Drawing

# Experiment -> the method that the paper applies there, if any.
_EXPERIMENTS = {
    "two_groups": None,
    "hmm_single": "paper_hmm",
    "hmm_sweep": "paper_hmm",
    "rnn_single": "paper_rnn",
    "rnn_sweep": "paper_rnn",
}
FIGURES = [f"figure{number}" for number in range(1, 7)]
_RUN, _DRAW = f"{listing.DRAW}:first_run", "marketmood.papers.sentiment_figures"


def is_papers(name: str, experiment: Experiment) -> bool:
    if name not in _EXPERIMENTS or experiment.grid:
        return False
    method = _EXPERIMENTS[name]
    return method is None or (method in experiment.methods and experiment.methods[method].use == method)


def drawings(name: str, experiment: Experiment) -> dict[str, Drawing]:
    """An experiment's figures, under the paper's numbers where it is one of the paper's."""
    usual = listing.drawings(name, experiment)
    if not is_papers(name, experiment):
        return usual
    prices, states = f"Prices in the first run of {name}", {"states": experiment.states}
    if name == "two_groups":
        caption = f"{prices}, with equation (7). ψ is the groups' net sentiment."
        return {"figure1": Drawing(_RUN, caption, {"runs"}, {"equilibrium": True})}
    if name == "hmm_single":
        return {"figure2": Drawing(_RUN, f"{prices}, over the true sentiment.", {"runs"})}
    if name == "rnn_single":
        settings = {"test_from": experiment.train_steps}
        return {"figure5": Drawing(_RUN, f"{prices}, over the true sentiment.", {"runs"}, settings)}
    if name == "rnn_sweep":
        caption = "Share of states that the paper's RNN recovers in rnn_sweep, on the train and test parts."
        return usual | {"figure6": Drawing(f"{_DRAW}:rnn_scores", caption, {"summary"}, states)}
    caption = "Share of states that Viterbi recovers in hmm_sweep, labelled as fitted and by price."
    renamed = {key.replace("hmm_sweep_matrix", "figure3"): drawing for key, drawing in usual.items()}
    renamed.pop("figure3_paper_hmm", None)
    if experiment.has_matrix:
        renamed["figure3"] = listing.matrix(name, "paper_hmm", experiment.recover)
    return renamed | {"figure4": Drawing(f"{_DRAW}:viterbi_scores", caption, {"summary"}, states)}
