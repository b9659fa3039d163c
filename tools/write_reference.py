"""Write docs/reference.md from the package's signatures and docstrings: `python tools/write_reference.py`.

A field's meaning is the comment on its line. A new public name needs an entry in `SECTIONS`.
"""

import ast
import inspect
import re
from functools import cached_property
from pathlib import Path
from textwrap import dedent
from typing import Any

import marketmood
from marketmood.core.targets import load_target

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"

# By section: each name, and then the members that users need. A name with a module is not in `mm`.
SECTIONS = {
    "Simulating": [
        "simulate",
        "preset",
        "market.run:Run prices true_prices volume flow columns observations to_frame states levels "
        "transition continuous_truth sentiment volatility participation pooled_volatility equilibrium "
        "group_sizes cash shares value orders tape",
        "equilibrium_price",
        "replay",
        "simulate_herding",
        "returns.herding.simulation:HerdingRun returns prices buyers",
        "returns.stylised_facts:stylised_facts",
    ],
    "Recovering hidden states": [
        "fit",
        "load",
        "Model filter smooth decode transition save name states parameters diagnostics",
        "regimes.model:Diagnostics converged hit_limit iterations empty_states verdict",
    ],
    "Opening results": [
        "open_results",
        "study.results:Results tables experiments replicate",
        "study.results:Replicate run models paths probabilities number grid",
    ],
    "Real prices and their regimes": [
        "read_prices",
        "read_bars",
        "find_regimes",
        "regimes.history.result:Regimes current history hindsight regimes followed transitions effects "
        "refits candidates model form data_errors",
    ],
    "Forecasting": [
        "forecast",
        "fit_forecaster",
        "load_forecaster",
        "returns.fitted:FittedForecaster outlook parameters save",
        "returns.outlook:Outlook value_at_risk expected_shortfall quantiles mean prob_up density",
        "returns.forecasting:Backtest run",
        "returns.forecasting:Forecast table scored buyers parameters converged predictive density outlook",
        "Predictive of student log_density density cdf quantiles mean",
    ],
    "Calibrating": [
        "calibrate",
        "simulate_model",
        "calibration.posterior:Posterior findings outside converged draws parameters unidentified hidden "
        "checks moments joint_coverage log_evidence config values estimator sampler save",
    ],
    "Classes to subclass": [
        "Agent act",
        "Method role fit filter smooth decode fit_many price_range",
        "SignalMethod signals fit_pooled",
        "Sample prices states rng labels columns observations",
        "Observations prices columns index",
        "Fit parameters converged iterations verdict",
        "Forecaster fit predict",
        "returns.forecaster:Train returns rng",
        "Simulator simulate log_likelihood log_likelihoods summaries hidden_path priors fixed defaults "
        "prices thread_safe",
    ],
    "Errors and warnings": ["InputError", "DataErrorWarning", "CalibrationWarning"],
}

INTRODUCTION = """\
<!-- Written from the docstrings by `python tools/write_reference.py`. -->
# Python reference

This page lists every public name, after `import marketmood as mm`. A class shown without `mm.` is one that a
function returns, or that you import from the module named. In a shape such as (T, K), T is the number of
steps and K the number of states. The [tutorial](tutorial.md) shows these names in use.
"""


def reference() -> str:
    links = " · ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in SECTIONS)
    parts = [INTRODUCTION.strip(), links]
    for title, entries in SECTIONS.items():
        parts += [f"## {title}", *(part for entry in entries for part in _entry(*entry.split()))]
    return "\n\n".join(parts) + "\n"


def _entry(target: str, *members: str) -> list[str]:
    module, _, name = target.rpartition(":")
    thing = load_target(f"marketmood.{target}") if module else getattr(marketmood, name)
    shown = name if module else f"mm.{name}"
    parts = [f"### `{shown}`"]
    if inspect.isfunction(thing) or name == "Backtest":  # the one class that users construct and then call
        home = f"from marketmood.{module} import {name}\n" if module else ""
        parts.append(f"```text\n{home}{_call(shown, thing)}\n```")
    parts.append(_docstring(thing, name))
    if members:
        rows = [f"| `{label}` | {meaning} |" for label, meaning in (_member(thing, one) for one in members)]
        parts.append("\n".join(["| Member | Meaning |", "| --- | --- |", *rows]))
    return parts


def _member(owner: Any, name: str) -> tuple[str, str]:
    found = inspect.getattr_static(owner, name, None)
    where = f"{owner.__name__}.{name}"
    if isinstance(found, property | cached_property):
        label, text = name, _docstring(found, where)
    elif inspect.isroutine(found):
        label, text = _call(name, getattr(owner, name)).replace("\n   ", ""), _docstring(found, where)
    else:
        label, text = name, _comment(owner, name)
    text = " ".join(text.split()).replace("|", r"\|")
    return label, text[0].upper() + text[1:] + "." * (not text.endswith("."))


def _call(name: str, function: Any) -> str:
    """The signature without its annotations, in lines of up to 100 characters."""
    given = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    # A default that is a function has an address in its repr.
    defaults = [
        one.replace(default=...) if callable(one.default) and one.default is not one.empty else one
        for one in given
    ]
    text = str(inspect.Signature([one.replace(annotation=one.empty) for one in defaults]))
    lines = re.findall(r"\S.{0,95}(?:,(?= )|$)", name + text.replace("=Ellipsis", "=...").replace("'", '"'))
    return "\n    ".join(lines)


def _docstring(thing: Any, name: str) -> str:
    # A dataclass without a docstring is given its signature as one.
    if not thing.__doc__ or thing.__doc__.startswith(f"{name}("):
        raise ValueError(f"{name} is public, so it needs a docstring")
    return inspect.cleandoc(thing.__doc__)


def _comment(owner: type, name: str) -> str:
    for cls in owner.__mro__:
        if not cls.__module__.startswith("marketmood"):
            continue
        source = dedent(inspect.getsource(cls))
        for node in ast.walk(ast.parse(source)):
            if not isinstance(node, ast.AnnAssign) or ast.unparse(node.target).removeprefix("self.") != name:
                continue
            if comment := source.splitlines()[(node.end_lineno or 0) - 1].partition("  # ")[2]:
                return comment
    raise ValueError(f"{owner.__name__}.{name} is public, so it needs a comment on its line")


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
