"""The `plainfit` command. Each subcommand imports the library only when it runs."""

import atexit
import gc
import signal
import sys

import click

from plainfit import __version__
from plainfit.cli.abtest import abtest
from plainfit.cli.cluster import cluster
from plainfit.cli.describe import describe
from plainfit.cli.drift import drift
from plainfit.cli.evaluate import evaluate
from plainfit.cli.export import export
from plainfit.cli.group import Group
from plainfit.cli.predict import predict
from plainfit.cli.train import train
from plainfit.cli.warmup import warmup

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


@click.group(
    "plainfit",
    cls=Group,
    commands=[describe, train, predict, evaluate, cluster, drift, abtest, export, warmup],
    context_settings={
        "show_default": True,
        "max_content_width": 100,
        "help_option_names": ["-h", "--help"],
    },
)
@click.version_option(__version__, message="plainfit %(version)s", help="Print the version.")
def app() -> None:
    """From a table to an honestly scored model, and the statistics around it."""


def main() -> None:
    # Imports leave a great many objects and no garbage. Searching them again and again, and once
    # more at exit, would take a third of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Leave by an exception, so that a file being written is removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="plainfit")
