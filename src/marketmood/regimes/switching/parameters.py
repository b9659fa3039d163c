"""A fitted switching model as named arrays, which is how it is shown to users and stored.

Every model has the plain model's names, for its best fit. One that needs more also has `draw_weights` and
`draws_*`, the weighted sets of parameters that its probabilities are averaged over.
"""

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.regimes import markov
from marketmood.regimes.method import Parameters
from marketmood.regimes.switching import recursions as at
from marketmood.regimes.switching.averaging import Average
from marketmood.regimes.switching.draws import Draws
from marketmood.regimes.switching.forms import SHARED, VOLATILITY
from marketmood.regimes.switching.rows import Columns
from marketmood.regimes.switching.series import Scaling
from marketmood.regimes.switching.steps import Solution


def parameters_of(solution: Solution, scaling: Scaling, order: Ints) -> Parameters:
    """The solution in units of log price, with its states in the given order."""
    transition = solution.transition[order][:, order].copy()
    return {
        "transition": transition,
        "start": markov.stationary(transition),
        "drift": solution.drift[order] * scaling.unit,
        "reversion": solution.reversion,
        "scale": solution.scale[order] * scaling.unit,
        "dof": solution.dof,
        "even_levels": solution.form.even,
        "shared_noise": solution.form.pooling == SHARED,
        "open_ended": solution.form == VOLATILITY and len(order) > 1,
        **scaling._asdict(),
    }


def full_parameters(found: Average, scaling: Scaling, columns: Columns) -> Parameters:
    best, structure, draw = found.best, found.best.structure, found.best.draw
    table = draw.table.reshape(len(draw.table), structure.states, -1)
    drift, reversion, _ = best.pulls
    if structure.form != "sentiment":
        drift = table[at.DRIFT].mean(axis=1)
    # What remains of each substep's pull and noise at the next price.
    remains = (1 - reversion) ** np.arange(structure.substeps)
    scale = np.sqrt(table[at.SCALE, :, 0] * table[at.SCALE, :, -1] * (remains @ remains))
    parameters = {
        "transition": np.linalg.matrix_power(found.transition, structure.substeps),
        "start": markov.stationary(found.transition),
        "drift": drift * remains.sum() * scaling.unit,
        "reversion": reversion * remains.sum(),
        "scale": scale * scaling.unit,
        "substeps": structure.substeps,
        "dof": structure.dof,
        "even_levels": structure.levels != "free",
        "shared_noise": structure.form == "sentiment" and not structure.per_state_noise,
        "open_ended": structure.form == "volatility" and structure.states > 1 and not structure.reverts,
        "price_error": table[at.PRICE_ERROR, 0, 0] * scaling.unit,
        "momentum": table[at.MOMENTUM, 0, 0],
        "changing_levels": structure.changing,
        "log_evidence": best.evidence,
        **scaling._asdict(),
        **{name: values for name, values in columns._asdict().items() if len(values)},
        **stored(found.draws, found.weights),
    }
    if structure.form == "sentiment":
        parameters["volatility_levels"] = table[at.SCALE, 0] / np.sqrt(table[at.SCALE, 0, [0, -1]].prod())
    if "effect" in structure.places:
        shape = (structure.covariates, structure.states, structure.states)
        errors = np.zeros(shape)
        deviations = np.sqrt(np.linalg.inv(best.mode.curvature).diagonal()) * structure.moments[1]
        spread = deviations[structure.places["effect"]]
        errors[:, np.eye(structure.states) == 0] = spread.reshape(structure.covariates, -1)
        parameters |= {"covariate_effects": draw.effects.reshape(shape), "covariate_errors": errors}
    return parameters


def stored(draws: Draws, weights: Floats) -> Parameters:
    return {"draw_weights": weights, **{f"draws_{name}": part for name, part in draws._asdict().items()}}


def draws_of(parameters: Parameters) -> tuple[Draws, Floats]:
    """The draws and their weights. A plain model is a single draw."""
    if "draw_weights" not in parameters:
        return plain_draw(parameters), np.ones(1)
    return Draws(*(parameters[f"draws_{name}"] for name in Draws._fields)), parameters["draw_weights"]


def plain_draw(parameters: Parameters) -> Draws:
    states = len(parameters["start"])
    table = np.zeros((at.SIGNALS, states))
    table[[at.IF_MOVED, at.IF_UNCHANGED]] = 1
    table[at.START], table[at.REVERSION] = parameters["start"], parameters["reversion"]
    table[at.DRIFT], table[at.SCALE] = (
        np.array([parameters["drift"], parameters["scale"]]) / parameters["unit"]
    )
    return Draws(
        table[..., None], parameters["transition"][..., None], np.ones((1, 1, 1)), np.empty((0, states**2, 1))
    )


def scaling_of(parameters: Parameters, prices: Floats) -> Scaling:
    scaling = Scaling(*(float(parameters[name]) for name in Scaling._fields))
    return scaling.from_first_price(prices) if parameters.get("own_reference", False) else scaling
