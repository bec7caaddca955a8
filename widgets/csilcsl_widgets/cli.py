"""The `csilcsl` command. Each subcommand is a module of `commands`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

import csilcsl_core as cl

from .commands import app, compare, learn, reproduce, run

COMMANDS = (app, run, learn, compare, reproduce)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise cl.InputError(f"{message}. See `{self.prog} --help`.")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="csilcsl", description="Local causal discovery by experiment.")
    parser.add_argument("--version", action="version", version=version("csilcsl"))
    subparsers = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for command in COMMANDS:
        name = command.__name__.rpartition(".")[2]
        # A shortened flag would stop working as soon as a similar one is added.
        subparser = subparsers.add_parser(
            name, help=command.__doc__, description=command.__doc__, allow_abbrev=False
        )
        command.configure(subparser)
        subparser.set_defaults(execute=command.execute)
    try:
        options = parser.parse_args(arguments)
        options.execute(options)
        sys.stdout.flush()  # Here, and not at exit, where a closed pipe could not be caught.
    except cl.InputError as error:
        print("csilcsl:", *str(error).splitlines(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as head, has all that it wants.
        for stream in sys.stdout, sys.stderr:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return 141
    return 0
