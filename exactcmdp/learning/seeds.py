"""From a seed to independent streams of random integers of any size."""

import random
from typing import Literal, TypeAlias

import numpy as np

from exactcmdp.arithmetic.rationals import to_count
from exactcmdp.errors import located

Seed: TypeAlias = int | np.random.SeedSequence
Purpose: TypeAlias = Literal["samples", "noise"]


def branch(seed: Seed, purpose: Purpose) -> np.random.SeedSequence:
    """The child of `seed` for one purpose. Unlike `spawn`, this leaves the parent unchanged."""
    if not isinstance(seed, np.random.SeedSequence):
        with located("seed"):
            seed = np.random.SeedSequence(to_count(seed))
    # The tag is far above the index of any child that the caller spawns.
    tag = int.from_bytes(purpose.encode()[:4])
    return np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, tag))


def nth(seed: Seed, number: int) -> np.random.SeedSequence:
    """The seed of one of several independent sets of samples."""
    parent = branch(seed, "samples")
    return np.random.SeedSequence(parent.entropy, spawn_key=(*parent.spawn_key, number))


def stream(seed: Seed, purpose: Purpose) -> random.Random:
    words = branch(seed, purpose).generate_state(8).astype("<u4")
    return random.Random(int.from_bytes(words.tobytes()))
