"""The manual's examples run, its links lead somewhere, and it names every key."""

import importlib
import os
import pkgutil
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import marketmood
from marketmood.calibration.options import Prior
from marketmood.cli.config import config
from marketmood.cli.run import run
from marketmood.core.settings import Settings
from marketmood.prices.series import Request
from marketmood.study.loading import parse_study
from marketmood.study.shipped import shipped_configs
from marketmood.study.yaml_text import parse_yaml

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("*/README.md"), *ROOT.glob("docs/*.md")])
PAGES = [page for page in PAGES if not page.parent.name.startswith(".")]


def examples(page):
    return re.findall(r"^```(python|yaml|bash)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch):
    """A block that starts with a file's name is saved under it.

    Such a config is then run, unless the page has a command for that. Any other config is only checked.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    commands = "".join(code for language, code in examples(page) if language == "bash")
    for language, code in examples(page):
        file = re.match(r"# ([\w-]+\.(?:py|yaml))\n", code)
        if file:
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "yaml":
            parse_study(parse_yaml(code.encode()), tmp_path)
        command = f"marketmood run {file[1]}" if file else code
        if language == "bash" or (language == "yaml" and file and command not in commands):
            done = subprocess.run(["bash", "-ec", command], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            assert "Warning" not in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)#"]*)#?([^)"]*)[)"]', page.read_text())
    for target, anchor in links:
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings}


def settings_classes():
    """Every class of settings in the package, so that a new one cannot be forgotten here."""
    for module in pkgutil.walk_packages(marketmood.__path__, "marketmood."):
        if module.name.endswith(("options", "experiment", "catalog", "config", "built_in", "prices.sources")):
            importlib.import_module(module.name)
    found = [Settings]
    for kind in found:
        found += kind.__subclasses__()
    # A config gives a prior as `{normal: [0, 1]}`, and never by its fields. `Request` is no part of one.
    return {kind for kind in found if kind.__module__.startswith("marketmood.")} - {Prior, Request}


def test_every_key_is_documented():
    prose = "\n".join(page.read_text() for page in PAGES if page.name != "reference.md")
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", prose)).replace("-", "_")))
    kinds = settings_classes()
    assert {"Study", "Market", "FigureOptions", "Pretraining"} <= {kind.__name__ for kind in kinds}
    keys = {(kind.__name__, field.alias or key) for kind in kinds for key, field in kind.model_fields.items()}
    assert not {(kind, key) for kind, key in keys if key not in words}


def test_the_reference_matches_the_docstrings():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    written = runpy.run_path(str(ROOT / "tools" / "write_reference.py"))["reference"]()
    assert page == written, "run `python tools/write_reference.py`"


def test_the_reference_has_every_public_name():
    manual = "\n".join(code for page in PAGES for _, code in examples(page))
    imported = {
        name
        for line in re.findall(r"^from marketmood\S* import (.+)", manual, re.M)
        for name in line.split(", ")
    }
    headings = re.findall(r"^### `(.+)`", (ROOT / "docs" / "reference.md").read_text(encoding="utf-8"), re.M)
    assert {f"mm.{name}" for name in marketmood.__all__} | imported <= set(headings)


@pytest.mark.parametrize("command", [run, config])
def test_the_help_names_every_shipped_config(command):
    assert set(shipped_configs()) - {"config"} <= set(re.findall(r"\w+", command.help))
