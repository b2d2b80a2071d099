"""`plainfit warmup`."""

import click

from plainfit.cli import options
from plainfit.cli.terminal import reporting_bad_input, say, say_json, shows_progress


@click.command()
@click.argument("parts", nargs=-1, help="Only these, such as forests or commands.")
@options.json_option
def warmup(parts: tuple[str, ...], json: bool) -> None:
    """Compile for this processor now, so that later first uses do not wait."""
    from plainfit.workflow.warmup import warm_up

    with reporting_bad_input():
        folder = warm_up(parts, shows_progress())
    if json:
        say_json({"cache": folder})
    else:
        say(f"The compiled code is in {folder}")
