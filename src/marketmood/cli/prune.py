"""`marketmood prune`: free the space of intermediates that the current results do not use."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", default="results", type=click.Path(file_okay=False, path_type=Path))
@click.option("--dry-run", "-n", is_flag=True, help="List the files, and delete nothing.")
def prune(folder: Path, dry_run: bool) -> None:
    """Delete intermediates that the last finished run in FOLDER does not use."""
    from marketmood.pipeline.folder import Manifest, lock, remove, unused_files

    Manifest.of_finished_run(folder)
    with lock(folder):
        unused = unused_files(folder)
        megabytes = sum(path.stat().st_size for path in unused) / 1e6
        for path in unused:
            if dry_run:
                click.echo(path)
            else:
                remove(path, folder)
    click.echo(f"{'Would delete' if dry_run else 'Deleted'} {len(unused):,} files, {megabytes:,.1f} MB")
