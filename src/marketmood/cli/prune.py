"""`marketmood prune`: free the space of intermediates that the current results do not use."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", default="results", type=click.Path(file_okay=False, path_type=Path))
@click.option("--dry-run", "-n", is_flag=True, help="List the files, and delete nothing.")
def prune(folder: Path, dry_run: bool) -> None:
    """Delete intermediates that the last finished run in FOLDER does not use."""
    from marketmood.core.folder import remove_file
    from marketmood.core.paths import users_path
    from marketmood.study.manifest import Manifest, lock, unused_files

    Manifest.latest(folder := users_path(folder))
    with lock(folder):
        unused = unused_files(folder)
        megabytes = sum(path.stat().st_size for path in unused) / 1e6
        for path in unused:
            if dry_run:
                click.echo(path)
            else:
                remove_file(path, folder)
    click.echo(f"{'Would delete' if dry_run else 'Deleted'} {len(unused):,} files, {megabytes:,.1f} MB")
