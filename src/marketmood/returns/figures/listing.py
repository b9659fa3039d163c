"""The figure of stylised facts that an experiment on simulated markets may ask for."""

from marketmood.regimes.experiment import Experiment
from marketmood.report.options import Drawing


def fact_drawings(name: str, experiment: Experiment) -> dict[str, Drawing]:
    if not (real := experiment.stylised_facts):
        return {}
    band = "" if experiment.grid else ", and the band holds their middle 90%"
    caption = f"Stylised facts of {name} beside {real.title}. A line is the median over the runs{band}."
    return {f"{name}_facts": Drawing("marketmood.returns.figures.facts:draw", caption, {"facts"})}
