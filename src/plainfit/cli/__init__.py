"""The `plainfit` command. Each subcommand imports the library only when it runs."""

import atexit
import gc
import signal
import sys
from typing import Annotated

import typer

from plainfit import __version__
from plainfit.cli.abtest import abtest
from plainfit.cli.cluster import cluster
from plainfit.cli.describe import describe
from plainfit.cli.drift import drift
from plainfit.cli.evaluate import evaluate
from plainfit.cli.export import export
from plainfit.cli.predict import predict
from plainfit.cli.train import train
from plainfit.cli.warmup import warmup

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(no_args_is_help=True)(describe)
app.command(no_args_is_help=True)(train)
app.command(no_args_is_help=True)(predict)
app.command(no_args_is_help=True)(evaluate)
app.command(no_args_is_help=True)(cluster)
app.command(no_args_is_help=True)(drift)
app.command(no_args_is_help=True)(export)
app.command()(warmup)
app.add_typer(abtest, name="abtest")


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
    """From a table to an honestly scored model, and the statistics around it."""


def main() -> None:
    # Imports leave a great many objects and no garbage. Searching them again and again, and once
    # more at exit, would take a third of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Leave by an exception, so that a file being written is removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="plainfit")
