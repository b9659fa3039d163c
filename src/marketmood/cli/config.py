"""`marketmood config`: print a shipped config."""

import click

from marketmood.config.shipped import PROJECT, shipped_configs
from marketmood.errors import InputError, suggest


@click.command()
@click.argument("name", default="paper")
def config(name: str) -> None:
    """Print a shipped config, to save and edit.

    NAME is paper (the default), smoke, limits or herding; slurm prints the cluster profile.
    """
    files = shipped_configs() | {"slurm": PROJECT / "profiles" / "slurm" / "config.yaml"}
    if name not in files:
        raise InputError(f"there is no shipped config '{name}'; {suggest(name, files)}")
    click.echo(files[name].read_bytes(), nl=False)
