"""`plainfit warmup`."""

from typing import Annotated

import typer

from plainfit.cli.options import Json
from plainfit.cli.terminal import reporting_bad_input, say, say_json, shows_progress

Parts = Annotated[
    list[str] | None,
    typer.Argument(metavar="[PART]...", help="Only these, such as forests or commands."),
]


def warmup(parts: Parts = None, json: Json = False) -> None:
    """Compile for this processor now, so that later first uses do not wait."""
    from plainfit.workflow.warmup import warm_up

    with reporting_bad_input():
        folder = warm_up(parts or (), shows_progress())
    if json:
        say_json({"cache": folder})
    else:
        say(f"The compiled code is in {folder}")
