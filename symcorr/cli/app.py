"""The ``symcorr`` command: its subcommands, and how it ends."""

import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer

from symcorr import __version__
from symcorr.cli.groups import with_groups
from symcorr.cli.keywords import in_options
from symcorr.cli.output import prepare_streams, tell
from symcorr.errors import DataError

#: Each is a function in the module of the same name, which imports nothing heavy at its top.
COMMANDS = ("fit", "predict", "explain", "compare", "life", "report", "laws")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. A failure is one line on standard error."""
    prepare_streams()
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {_reworded(message)}")
            return _application()(arguments, prog_name="symcorr", standalone_mode=False) or 0
    except KeyboardInterrupt:
        return 130
    except typer.TyperException as error:
        tell(f"Error: {error.format_message().rstrip('.')}. See --help.")
        return 2
    except Exception as error:
        if os.environ.get("SYMCORR_DEBUG"):
            raise
        tell(f"Error: {_explained(error)}")
        return 1
    finally:
        if parallel := sys.modules.get("symcorr.parallel"):
            parallel.stop_workers()


def _explained(error: Exception) -> str:
    if isinstance(error, DataError | ImportError):
        return _reworded(error)
    if isinstance(error, OSError):
        return f"{error.strerror}: {error.filename}." if error.filename else str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Try fewer rows, or --jobs 1."
    return f"{type(error).__name__}: {error} (SYMCORR_DEBUG=1 shows where it came from.)"


def _reworded(message: object) -> str:
    return in_options(str(message), _options())


@cache
def _options() -> set[str]:
    group: Any = typer.main.get_command(_application())
    return {name for each in group.commands.values() for p in each.params for name in p.opts}


def _application() -> typer.Typer:
    application = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    application.callback()(_symcorr)
    for name in COMMANDS:
        application.command()(with_groups(getattr(import_module(f"symcorr.cli.{name}"), name)))
    return application


def _show_version(asked: bool) -> None:
    if asked:
        print(f"symcorr {__version__}")
        raise typer.Exit


def _symcorr(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Corrosion rate laws from tables of measurements, validated and explained."""
