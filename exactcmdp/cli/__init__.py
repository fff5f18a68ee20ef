"""The command line. It parses, calls and prints, and holds no mathematics."""

import copy
import gc
import importlib
import os
import signal
import sys
import warnings
from functools import partial
from typing import Any

import click

from exactcmdp import __version__
from exactcmdp.cli.overwrites import refuse_overwrites
from exactcmdp.cli.streams import guard_streams
from exactcmdp.errors import InputError, InputWarning, LimitReached
from exactcmdp.support import progress
from exactcmdp.support.display import printable

EXIT_NEGATIVE, EXIT_BAD_INPUT, EXIT_UNDECIDED, EXIT_FAULT = 1, 2, 3, 4
EXIT_INTERRUPTED, EXIT_TERMINATED = 130, 143

# Each module defines `command`, and is imported only when that command is used.
_COMMANDS = {
    "solve": "exactcmdp.cli.solve",
    "verify": "exactcmdp.cli.verify",
    "evaluate": "exactcmdp.cli.evaluate",
    "frontier": "exactcmdp.cli.frontier",
    "check": "exactcmdp.cli.check",
    "learn": "exactcmdp.cli.learn",
    "samples": "exactcmdp.cli.samples",
    "precision": "exactcmdp.cli.precision",
    "convert": "exactcmdp.cli.convert",
    "example1": "proofs_checks.cli.example1",
    "audit": "proofs_checks.cli.audit",
    "coq": "proofs_checks.cli.coq",
}


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"warning: {message}", err=True)


def _report_fault() -> None:
    import traceback

    click.echo(f"{traceback.format_exc()}error: a fault in exactcmdp; there is no answer", err=True)


def _terminate(*_: object) -> None:
    """Unwind as on Ctrl-C, so that child processes end and unfinished files are removed."""
    sys.exit(EXIT_TERMINATED)


def _safely(callback: Any, /, **options: object) -> None:
    refuse_overwrites(click.get_current_context())
    callback(**options)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = copy.copy(importlib.import_module(_COMMANDS[cmd_name]).command)
        command.name, command.callback = cmd_name, partial(_safely, command.callback)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Refuse a repeated flag. click would keep the last, and drop the others in silence."""
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            parser = command.make_parser(click.Context(command, ctx, name, resilient_parsing=True))
            given = parser.parse_args(list(rest))[2]
            for flag in given:
                repeats = not isinstance(flag, click.Option) or flag.multiple or flag.is_flag
                if not repeats and given.count(flag) > 1:
                    raise InputError(
                        f"{flag.opts[-1]} is given more than once, and takes one value"
                    )
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings(), progress.showing():
                warnings.simplefilter("default", InputWarning)
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except InputError as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(EXIT_BAD_INPUT)
        except (LimitReached, MemoryError) as error:  # exit 1 would read as a negative answer
            cause = str(error) if isinstance(error, LimitReached) else "out of memory"
            click.echo(f"error: {cause}; the answer is undecided", err=True)
            ctx.exit(EXIT_UNDECIDED)
        except KeyboardInterrupt:
            click.echo("\ninterrupted", err=True)
            ctx.exit(EXIT_INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except OSError as error:  # such as a full temporary disk
            place = f"{printable(str(error.filename))}: " if error.filename else ""
            click.echo(f"error: {place}{error.strerror or error}", err=True)
            ctx.exit(EXIT_BAD_INPUT)
        except Exception:  # Python itself would exit 1
            _report_fault()
            ctx.exit(EXIT_FAULT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="exactcmdp")
def main() -> None:
    """Exact optima, frontiers and certificates for constrained MDPs.

    Exit status: 0 for success, 1 for a negative answer, 2 for bad input, 3 where a stated limit
    left the answer undecided, and 4 for a fault in the program.

    \b
    Example:
      exactcmdp solve builtin:gridworld
    """


def run() -> None:
    """The program's entry. Settings of the whole process belong here, and not in the library."""
    # The matrices are small: starting BLAS threads costs more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A model is millions of objects without cycles, which the collector would scan again and again.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, _terminate)
    try:
        guard_streams()
        main(prog_name="exactcmdp")
    except InputError as error:  # before a command began, as in `--help > /dev/full`
        click.echo(f"error: {error}", err=True)
        sys.exit(EXIT_BAD_INPUT)
    except Exception:
        _report_fault()
        sys.exit(EXIT_FAULT)
    finally:
        gc.freeze()  # spares the interpreter a last collection on its way out
