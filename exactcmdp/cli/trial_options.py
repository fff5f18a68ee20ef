"""The flags that say where trials run and where finished ones are kept."""

import functools
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from exactcmdp.errors import InputError
from exactcmdp.trials import Runner

RUNNER_FLAGS = ("--jobs", "--scheduler", "--journal", "--adopt-journal")


def trials_option(text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--trials", type=click.IntRange(min=1), metavar="N", help=text)


def takes_runner(command: Callable[..., None]) -> Callable[..., None]:
    """Add the RUNNER_FLAGS to a command, which receives a `runner`."""

    @click.option(
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Run trials in N local processes.  [default: one a core, if the work is long]",
    )
    @click.option("--scheduler", metavar="ADDRESS", help="Run trials on this Dask cluster.")
    @click.option(
        "--journal",
        metavar="FILE",
        help="Keep finished trials in FILE. The same command then resumes where it stopped.",
    )
    @click.option(
        "--adopt-journal",
        is_flag=True,
        help="Continue a journal that an earlier release wrote for this same command.",
    )
    @functools.wraps(command)
    def with_runner(*arguments: Any, **options: Any) -> None:
        names = "jobs", "scheduler", "journal", "adopt_journal"
        with Runner(*map(options.pop, names)) as runner:
            command(*arguments, runner=runner, **options)

    return with_runner


def typed_flags(*flags: str) -> list[str]:
    """Those of these flags that the user typed."""
    context = click.get_current_context()
    return [
        flag
        for parameter in context.command.params
        if context.get_parameter_source(parameter.name or "") is ParameterSource.COMMANDLINE
        for flag in parameter.opts
        if flag in flags
    ]


def refuse_flags(*flags: str, because: str) -> None:
    """Refuse whichever of these flags was typed: `refuse_flags("--jobs", because="needs …")`."""
    if typed := typed_flags(*flags):
        raise InputError(f"{typed[0]} {because}")
