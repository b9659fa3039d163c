"""`marketmood network`: the herding model's N and D, from a stock's holders."""

from pathlib import Path

import click

from marketmood.cli.result_folder import Series, write_results

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("holders", type=_FILE)
@click.argument("mentions", type=click.Path(exists=True, path_type=Path))
@click.option("--threshold", type=float, help="The lightest edge that is kept, from 0 to 1.  [default: 0.05]")
@click.option(
    "--out",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="The folder for the results.  [default: named after HOLDERS, in the current folder]",
)
def network(holders: Path, mentions: Path, threshold: float | None, out: Path | None) -> None:
    """Estimate the herding model's N and D from a stock's holders.

    HOLDERS is a CSV file with the columns holder, and optionally kind and aliases. MENTIONS is a CSV file of
    holder, other, count, or else a folder of text documents in which to count co-mentions.
    """
    from marketmood.market.holders.network import load_network
    from marketmood.market.holders.options import HolderNetworkOptions

    given = {"holders": holders, "documents" if mentions.is_dir() else "counts": mentions}
    options = HolderNetworkOptions.parse(given if threshold is None else {**given, "threshold": threshold})
    found = load_network(holders, options.counts or options.document_files(), options.threshold)

    from marketmood.core.tables import csv_bytes
    from marketmood.market.holders.figures import network_figure
    from marketmood.report.style import render

    summary = found.summary()
    figure = network_figure(found.nodes, found.edges, summary, holders.name)
    files = {
        "network.csv": csv_bytes(summary),
        "network_nodes.csv": csv_bytes(found.nodes),
        "network_edges.csv": csv_bytes(found.edges),
        "network.png": render(figure),
        "network.pdf": render(figure, "pdf"),
    }
    folder = write_results("network", Series(holders), out, files, keep=[mentions])
    click.echo(f"N = {found.agents} holders, D = {found.degree:.4g} neighbours on average")
    click.echo(
        f"Edges kept at weight {found.threshold:g} or more: {found.edges['kept'].sum():,} of "
        f"{len(found.edges):,}. Insiders dropped: {found.insiders}."
    )
    alone = found.nodes.loc[found.nodes["co_mentions"] == 0, "holder"].tolist()
    if alone:
        more = f" and {len(alone) - 5:,} more" if len(alone) > 5 else ""
        click.echo(f"Never mentioned with another holder, yet counted in N: {'; '.join(alone[:5])}{more}.")
    click.echo(f"Results are in {folder}")
