"""`marketmood config`: print a shipped config."""

import json
import re

import click

from marketmood.core.errors import InputError, suggest
from marketmood.study.shipped import PROJECT, shipped_configs


@click.command()
@click.argument("name", default="paper")
def config(name: str) -> None:
    """Print a shipped config, to save and edit.

    NAME is paper (the default), lifelike, limits, herding, calibration, pretrain or smoke. The name slurm
    prints the cluster profile.
    """
    files = shipped_configs() | {"slurm": PROJECT / "profiles" / "slurm" / "config.yaml"}
    if name not in files:
        raise InputError(f"there is no shipped config '{name}'; {suggest(name, files)}")
    # The copy will be saved elsewhere, so it needs the full paths of the example data.
    text = files[name].read_text(encoding="utf-8")
    examples = re.compile(r"(?<=: )example-[\w./-]+")
    click.echo(examples.sub(lambda found: json.dumps(str(files[name].parent / found[0])), text), nl=False)
