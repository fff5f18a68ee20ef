"""The flags of every command that perturbs."""

import functools
from collections.abc import Callable
from typing import Any

import click

from exactcmdp.errors import InputError, quoted
from exactcmdp.learning.constants import CONSTANTS
from exactcmdp.learning.empirical import REWARDS
from exactcmdp.learning.settings import Settings

rewards_option = click.option(
    "--rewards",
    type=click.Choice(REWARDS),
    default="exact",
    show_default=True,
    help="Observe rewards and costs without noise, or as coin flips.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="The same seed gives the same output.  [default: 0]",
)
_RUN_OPTIONS = (
    click.option(
        "--theta",
        metavar="T|exact",
        help="Round the estimate to multiples of T, such as 1/1000 or 2^-20.  "
        "[default: too fine to matter]",
    ),
    click.option(
        "--no-perturb", is_flag=True, help="Add no noise and no smoothing. B′ still applies."
    ),
    click.option(
        "--oracle",
        default="structured",
        show_default=True,
        metavar="NAME",
        help="The planner: structured, simplex, lowest-index, sweep or highs. worst and best look "
        "at the true model, and choose among the optimal policies by their true cost.",
    ),
)

# For each field of `Settings` that can be typed: what stands for its value, and its help.
_FLAGS = {
    "epsilon": ("E", "The accuracy ε."),
    "delta": ("D", "The failure probability δ."),
    "zeta": ("Z", "The margin ζ.  [default: min(1, Slater number)]"),
    "constants": (
        None,
        "The paper's constants as printed or as repaired, Theorem C's sharp ones, or Theorem G's "
        "counted ones, which add no noise.",
    ),
    "grid": ("K", "The number of noise levels, in place of K. v follows it."),
    "v": ("V", "The step between noise levels, in place of v. 0 adds no noise."),
    "alpha": ("A", "The smoothing, in place of α."),
    "b_prime": (
        "X",
        "The budget that the oracle gets, in place of B′; 'B' is the true budget. "
        "With several constraints, NAME=X,NAME=X.",
    ),
}
SETTINGS_FLAGS = tuple(f"--{name.replace('_', '-')}" for name in _FLAGS)


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --theta, --no-perturb and --oracle."""
    for option in reversed(_RUN_OPTIONS):
        option(command)
    return command


def _read_budgets(text: str | None) -> str | dict[str, str] | None:
    if text is None or "=" not in text or text.lstrip()[0] in "<>":
        return text
    budgets = {}
    for item in text.split(","):
        name, equals, number = (part.strip() for part in item.rpartition("="))
        if not equals or name in budgets:
            raise InputError(f"--b-prime: expected NAME=X once for each name, not {quoted(item)}")
        budgets[name] = number
    return budgets


def takes_constants(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command, which receives `constants`: the keywords of `Settings`."""

    @functools.wraps(command)
    def with_constants(**options: Any) -> None:
        constants = {name: options.pop(name) for name in _FLAGS}
        constants["b_prime"] = _read_budgets(constants["b_prime"])
        command(constants=constants, **options)

    for flag, (name, (metavar, text)) in reversed(
        [*zip(SETTINGS_FLAGS, _FLAGS.items(), strict=True)]
    ):
        click.option(
            flag,
            type=click.Choice(CONSTANTS) if name == "constants" else str,
            default=getattr(Settings, name),
            show_default=True,
            metavar=metavar,
            help=text,
        )(with_constants)
    return with_constants
