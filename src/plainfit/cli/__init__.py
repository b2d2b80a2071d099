"""The `plainfit` command. Each subcommand imports the library only when it runs."""

from typing import Annotated

import typer

from plainfit import __version__
from plainfit.cli.predict import predict
from plainfit.cli.train import train

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(no_args_is_help=True)(train)
app.command(no_args_is_help=True)(predict)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"plainfit {__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Train a model on a table, and predict with it."""


def main() -> None:
    app(prog_name="plainfit")
