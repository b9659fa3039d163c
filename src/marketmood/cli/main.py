"""The command group, and the one place where errors become messages."""

import gc
import os
from typing import Any

import click

from marketmood.cli.calibrate import calibrate
from marketmood.cli.config import config
from marketmood.cli.export import export
from marketmood.cli.forecast import forecast
from marketmood.cli.network import network
from marketmood.cli.prune import prune
from marketmood.cli.regimes import regimes
from marketmood.cli.run import run
from marketmood.core.errors import InputError
from marketmood.core.threads import ONE_THREAD


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="marketmood")
def main() -> None:
    """Simulate sentiment-driven markets, and recover the hidden sentiment from prices."""
    os.environ.update(ONE_THREAD)
    gc.set_threshold(100_000)  # The imports to come make many objects and next to no garbage.


for command in (run, config, regimes, forecast, calibrate, network, export, prune):
    main.add_command(command)
