"""`marketmood run`: the workflow, from anywhere."""

from pathlib import Path

import click


class _WithSnakemakeArguments(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click would take the first word after `--` for CONFIG.
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["snakemake"] = args[cut + 1 :]
        return super().parse_args(ctx, args[:cut])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- SNAKEMAKE ARGS]"]


def _cores(ctx: click.Context, parameter: click.Parameter, given: str) -> str:
    if given != "all" and not (given.isdecimal() and int(given) > 0):
        raise click.BadParameter("should be a number from 1 up, or 'all'")
    return given


@click.command(cls=_WithSnakemakeArguments)
@click.argument("config", default="paper")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Output folder.  [default: results]"
)
@click.option(
    "--cores", default="all", metavar="N", show_default=True, callback=_cores, help="Jobs to run at once."
)
@click.pass_context
def run(ctx: click.Context, config: str, out: Path | None, cores: str) -> None:
    """Run the experiments of a config, redoing only what changed.

    CONFIG is a file or a shipped name: paper (the default), lifelike, limits, herding, calibration, pretrain
    or smoke. Words after -- go to Snakemake, whose own output is then shown. A path there, such as
    figures/figure1.pdf, makes only that file.
    """
    from marketmood.study.loading import find_config, load_study

    study = load_study(find_config(config))

    from marketmood.cli.following import follow
    from marketmood.core.paths import users_path
    from marketmood.study.command import snakemake_command

    folder = users_path(out or study.output)
    ctx.exit(follow(snakemake_command(study, folder, cores), ctx.meta["snakemake"], folder))
