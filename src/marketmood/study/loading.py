"""From a config file to a validated study."""

from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any

import yaml

from marketmood.core.errors import InputError, suggest
from marketmood.core.limits import MAX_CONFIG_BYTES
from marketmood.core.paths import users_path
from marketmood.study.config import Study
from marketmood.study.shipped import DEFAULT_CONFIG, shipped_configs
from marketmood.study.yaml_text import parse_yaml


def find_config(name: str) -> Path:
    """A path or, where no such file exists, the name of a shipped config."""
    if (path := users_path(name)).is_file():
        return path
    shipped = shipped_configs()
    if name not in shipped:
        raise InputError(f"there is no file or shipped config '{name}'; {suggest(name, shipped)}")
    return shipped[name]


def read_yaml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{path} is larger than a config's limit of {MAX_CONFIG_BYTES:,} bytes")
    try:
        given = parse_yaml(path.read_bytes())
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "\\t" in str(error.problem) else ""
        raise InputError(f"{path}{line}: {error.problem}{hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path} is not YAML in UTF-8: {str(error).splitlines()[0]}") from None
    if not isinstance(given, dict):
        raise InputError(f"{path} should hold keys and values; `marketmood config` prints an example")
    return given


def parse_study(given: Mapping[str, Any], folder: Path) -> Study:
    """Validate, reading files relative to `folder`. Without experiments, the study is the paper's."""
    if "experiments" not in given:
        given = read_yaml(DEFAULT_CONFIG) | dict(given)
    with chdir(folder):
        return Study.parse(given)


def load_study(path: Path) -> Study:
    given = read_yaml(path)
    try:
        return parse_study(given, path.resolve().parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
