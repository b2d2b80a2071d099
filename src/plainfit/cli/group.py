"""How a group of commands lists them, and ends on a mistake or on Ctrl-C."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
from click.exceptions import NoArgsIsHelpError

from plainfit.cli.terminal import refuse


class Group(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """In order of use, and each in full: Click would sort them and cut them short."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, each.help or "") for name, each in self.commands.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_plainly():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _ending_plainly():
            return super().invoke(ctx)


@contextmanager
def _ending_plainly() -> Iterator[None]:
    try:
        yield
    except NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        message = error.format_message()
        stop = "" if message.endswith((".", "?", "?)")) else "."
        command = error.ctx.command_path if error.ctx else "plainfit"
        refuse(f"{message}{stop} See `{command} --help`.")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)  # Click would exit with 1, which means that drift was found.
