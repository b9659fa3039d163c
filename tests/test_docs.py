"""The manual's examples run, its links lead somewhere, and it names every key."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from marketmood.calibration.experiment import CalibrationExperiment, SentimentTest, SimulatorExperiment
from marketmood.calibration.options import CalibrationOptions
from marketmood.market.options import Group, Market
from marketmood.market.process_options import Gaussian, GivenChain, Piecewise, RandomChain
from marketmood.regimes.catalog import METHODS
from marketmood.regimes.experiment import Experiment
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.experiment import PriceExperiment
from marketmood.study.config import Study

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("*/README.md"), *ROOT.glob("docs/*.md")])
PAGES = [page for page in PAGES if not page.parent.name.startswith(".")]


def examples(page):
    return re.findall(r"^```(python|yaml|bash)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch):
    """A block that starts with a file's name is saved under it, and a config is then run."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, code in examples(page):
        file = re.match(r"# ([\w-]+\.(?:py|yaml))\n", code)
        if file:
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(compile(code, page, "exec"), names)
        if language != "python":
            command = f"marketmood run {file[1]}" if language == "yaml" else code
            done = subprocess.run(["bash", "-ec", command], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            assert "Warning" not in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings}


def test_every_key_is_documented():
    kinds = [Study, Experiment, Market, Group, Gaussian, Piecewise, RandomChain, GivenChain, PriceExperiment]
    kinds += [CalibrationExperiment, CalibrationOptions, SentimentTest, SimulatorExperiment]
    kinds += [listing.options for listing in (*METHODS.values(), *FORECASTERS.values())]
    quoted = " ".join(re.findall(r"`([^`\n]+)`", "\n".join(page.read_text() for page in PAGES)))
    assert {key for kind in kinds for key in kind.model_fields} <= set(re.findall(r"\w+", quoted))
