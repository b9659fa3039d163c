"""Progress of a command: a bar in a terminal, and in a log a line at the start and then one a minute."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

import click

# Work on fewer rows than this is over before a log would be read.
LONG_ROWS = 50_000
_SECONDS_BETWEEN_LINES = 60


@contextmanager
def progress(task: str, logged: bool = True) -> Iterator[Callable[..., None]]:
    """Gives a function of the share that is done and, optionally, a note on the current step."""
    from tqdm import tqdm

    next_line = monotonic()

    def show(share: float, note: str = "") -> None:
        nonlocal next_line
        if not bar.disable:
            bar.set_postfix_str(note, refresh=False)
            bar.update(share - bar.n)
        elif logged and monotonic() >= next_line:
            next_line = monotonic() + _SECONDS_BETWEEN_LINES
            click.echo(f"{task}: {share:.0%}" + (f", {note}" if note else ""), err=True)

    layout = "{desc} |{bar:24}| {percentage:.0f}% {elapsed}{postfix}"
    with tqdm(desc=task, total=1.0, bar_format=layout, leave=False, miniters=0, disable=None) as bar:
        show(0)
        yield show
