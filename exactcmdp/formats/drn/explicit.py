"""A model as Storm holds it: numbered states with labels, and any number of reward models.

A `note` holds what Storm has no place for, such as a name or a step.
"""

from dataclasses import dataclass, field
from typing import Any

from flint import fmpq


@dataclass(slots=True)
class Action:
    place: str  # for messages
    label: str | None
    rewards: list[fmpq]  # one for each reward model, or none at all where they are all 0
    successors: list[int] = field(default_factory=list)
    probabilities: list[str] = field(default_factory=list)
    note: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class State:
    place: str
    rewards: list[fmpq]
    labels: list[str]
    actions: list[Action] = field(default_factory=list)
    note: dict[str, Any] = field(default_factory=dict)


@dataclass
class Explicit:
    reward_models: list[str] = field(default_factory=list)
    states: list[State] = field(default_factory=list)
    labels: set[str] = field(default_factory=set)  # a program may define one that no state has
