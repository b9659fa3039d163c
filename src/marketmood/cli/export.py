"""`marketmood export`: simulated runs as a table for other tools."""

from pathlib import Path

import click


@click.command()
@click.argument("experiment")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--results",
    default="results",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The run's output folder.",
)
@click.option("--replicate", type=click.IntRange(min=0), help="Only this replicate, counted from 0.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def export(experiment: str, file: Path, results: Path, replicate: int | None, force: bool) -> None:
    """Write an experiment's simulated runs to a .csv or .parquet FILE."""
    from marketmood.core.paths import users_path

    file, results = users_path(file), users_path(results)
    if file.exists() and not force:
        raise click.ClickException(f"{file} exists; name another file, or pass --force")

    from marketmood.study.export import export_runs

    click.echo(f"Wrote {export_runs(results, experiment, file, replicate):,} rows to {file}")
