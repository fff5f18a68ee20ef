"""The flags of every command that perturbs."""

import functools
from collections.abc import Callable
from typing import Any

import click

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

# For each field of `Settings`: what stands for its value, and its help.
_FLAGS = {
    "epsilon": ("E", "The accuracy ε."),
    "delta": ("D", "The failure probability δ."),
    "zeta": ("Z", "The margin ζ.  [default: min(1, Slater number)]"),
    "constants": (None, "The paper's constants as printed, or as repaired."),
    "grid": ("K", "The number of noise levels, in place of K. v follows it."),
}
SETTINGS_FLAGS = tuple(f"--{name}" for name in _FLAGS)


def takes_constants(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command, which receives `constants`: the keywords of `Settings`."""

    @functools.wraps(command)
    def with_constants(**options: Any) -> None:
        constants = {name: options.pop(name) for name in _FLAGS}
        command(constants=constants, **options)

    for name, (metavar, text) in reversed(_FLAGS.items()):
        click.option(
            f"--{name}",
            type=click.Choice(CONSTANTS) if name == "constants" else str,
            default=getattr(Settings, name),
            show_default=True,
            metavar=metavar,
            help=text,
        )(with_constants)
    return with_constants
