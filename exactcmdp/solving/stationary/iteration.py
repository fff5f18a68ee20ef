"""Exact policy iteration on weights·(reward, cost, …): the pricing of column generation."""

from collections.abc import Sequence
from itertools import count

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.solving.stationary.bellman import Bellman, Choices, surely, switched, weighted
from exactcmdp.solving.stationary.proposals import FloatIteration
from exactcmdp.support import progress


class PolicyIteration:
    """`known` holds each policy's values, so that none is solved for twice."""

    def __init__(self, bellman: Bellman) -> None:
        self.bellman, self.floats = bellman, FloatIteration(bellman)
        self.known: dict[Choices, list[Column]] = {}
        self.exponents: Sequence[int] = self.floats.exponents
        self.propose = self.floats.propose

    def name(self, draft: Choices) -> Choices:
        return draft

    def values(self, policy: Choices) -> list[Column]:
        if policy not in self.known:
            self.known[policy] = self.bellman.values(surely(policy), self.bellman.payoffs)
        return self.known[policy]

    def totals(self, policy: Choices) -> list[fmpq]:
        return [self.bellman.at_start(column) for column in self.values(policy)]

    def advantages(self, weights: Sequence[fmpq], policy: Choices) -> list[fmpq]:
        """Of every row, times one positive number."""
        payoff = weighted(weights, self.bellman.payoffs)
        return self.bellman.advantages(payoff, weighted(weights, self.values(policy)))

    def best(self, weights: Sequence[fmpq], prefer: Choices) -> Choices:
        """A policy that is optimal from every state. It is `prefer`, if that is.

        Each round takes either a policy from floats that it has not tried, or Howard's step, which
        improves strictly. There are finitely many policies, so it ends.
        """
        policy, tried = prefer, set()
        for _ in progress.track(count(), "policy iteration"):
            if max(gains := self.advantages(weights, policy)) <= 0:
                break
            tried.add(policy)
            step = switched(self.bellman, policy, gains)
            ahead = self.floats.look_ahead(gains, step)
            policy = step if ahead in tried else ahead
        return policy
