"""`check` and `frontier` with a certificate, format exactcmdp-lemmas/1, from one sweep."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.breakpoints.records import Frontier
from exactcmdp.breakpoints.sweep.points import Rows
from exactcmdp.breakpoints.sweep.vertices import frontier_of
from exactcmdp.breakpoints.sweep.windows import Sweep
from exactcmdp.certificates.brackets import Brackets, Switch
from exactcmdp.checker import LEMMAS_FORMAT
from exactcmdp.lemmas.deciding import decide
from exactcmdp.lemmas.verdicts import LemmaCheck
from exactcmdp.model import Model, require_horizon
from exactcmdp.support import progress
from exactcmdp.support.display import exact_text
from exactcmdp.support.files import require_writable, write_whole


class _Change(NamedTuple):
    """A state of the model itself, with its optimal rows at a point and just above it."""

    h: int
    state: int
    at: Rows
    after: Rows


def certified_check(model: Model, path: str | os.PathLike[str], **options: Any) -> LemmaCheck:
    """What `check` returns. Its certificate is written to `path`."""
    sweep = _sweep(model, "check", path)
    verdicts = decide(sweep, **options)
    write_whole(path, _lines(_certificate(model, sweep, verdicts, None)))
    return verdicts


def certified_frontier(model: Model, path: str | os.PathLike[str], **options: Any) -> Frontier:
    """What `frontier` returns. Its certificate, with the lemmas' verdicts, is written to `path`."""
    sweep = _sweep(model, "frontier", path)
    curve = frontier_of(sweep, **options)
    write_whole(path, _lines(_certificate(model, sweep, decide(sweep), curve)))
    return curve


def require_certifiable(model: Model, purpose: str, path: str | os.PathLike[str]) -> None:
    """Refuse now what would otherwise be refused after other work."""
    require_horizon(model, f"a certificate of {purpose}")
    model.require_one_constraint(f"a certificate of {purpose}")
    require_writable(path)


def _sweep(model: Model, purpose: str, path: str | os.PathLike[str]) -> Sweep:
    require_certifiable(model, purpose, path)
    return Sweep(model, purpose, balanced=True)


def _certificate(
    model: Model, sweep: Sweep, verdicts: LemmaCheck, curve: Frontier | None
) -> dict[str, object]:
    first, second = verdicts.lemma1, verdicts.lemma2
    witness = second.witness and {
        "lambda": str(second.witness.lambda_),
        "policies": [policy.to_json() for policy in second.witness.policies],
    }
    start, *breakpoints, end = _points(sweep, curve)
    certificate = {
        "format": LEMMAS_FORMAT,
        "minimize": model.minimize,
        "at_least": model.constraints[0].at_least,
        "lemma1": {
            "holds": first.holds,
            "max_optimal_policies": exact_text(first.max_optimal_policies),
        },
        "lemma2": {"holds": second.holds, "witness": witness},
        "breakpoint_count": verdicts.breakpoint_count,
        "start": start,
        "breakpoints": breakpoints,
        "end": end,
    }
    if curve:
        certificate["vertices"] = [
            {"cost": str(vertex.cost), "reward": str(vertex.reward)} for vertex in curve.vertices
        ]
    return certificate


def _points(sweep: Sweep, curve: Frontier | None) -> Iterator[dict[str, object]]:
    counts = [stop.optimal_policies for stop in sweep.stops()]
    changes = list(_changes(sweep))
    switches = {
        point: Switch(point, changed[0].h, changed[0].at)
        for point, count, changed in list(zip(sweep.points, counts, changes, strict=True))[1:-1]
        if count == 2
    }
    brackets = Brackets(sweep, list(switches.values())) if switches else None
    layers, reached = sweep.quotient.original.layers, fmpq(0)
    for i, point in enumerate(progress.track(sweep.points, "certificate")):
        entry: dict[str, object] = {}
        if brackets and point in switches and (bracket := brackets.find(point, reached)):
            reached = bracket.high
            entry = {"lambda": str(curve.breakpoints[i - 1].lambda_)} if curve else {}
            entry["bracket"] = [str(bracket.low), str(bracket.high)]
            entry["precision"] = bracket.precision
        else:
            reached = to_fmpq(sweep.lambda_at(point))
            entry["lambda"] = str(reached)
        entry["optimal_policies"] = exact_text(counts[i])
        entry["changes"] = [
            {
                "step": h + 1,
                "state": layers[h].states[state],
                "actions": [layers[h].actions[row] for row in at],
                "after": [layers[h].actions[row] for row in after],
            }
            for h, state, at, after in changes[i]
        ]
        yield entry


def _changes(sweep: Sweep) -> Iterator[list[_Change]]:
    """For each point, the states whose optimal rows change there. At λ = 0 that is all of them."""
    current: dict[tuple[int, int], Rows] = {}
    for point in sweep.points:
        events = {(e.h, e.state): (e.at, e.after) for e in point.events}
        if point is sweep.points[0]:
            events = dict(_first_piece(sweep)) | events
        changes = []
        for (h, merged), (at, after) in events.items():
            if point is sweep.points[-1]:
                if at == current[h, merged]:
                    continue
                after = ()
            current[h, merged] = after
            lifted_after = dict(sweep.quotient.lift_rows(h, merged, after))
            for state, rows in sweep.quotient.lift_rows(h, merged, at):
                changes.append(_Change(h, state, rows, lifted_after[state]))
        yield sorted(changes)


def _first_piece(sweep: Sweep) -> Iterator[tuple[tuple[int, int], tuple[Rows, Rows]]]:
    for h in range(len(sweep.steps)):
        for state, row in enumerate(sweep.schedule.tail(h, 0)[0].tolist()):
            yield (h, state), ((row,), (row,))


def _lines(certificate: Mapping[str, object]) -> Iterable[str]:
    """One line for each key, breakpoint and vertex."""
    for place, (key, value) in enumerate(certificate.items()):
        yield f'{"," if place else "{"}\n  "{key}": '
        if isinstance(value, list) and value:
            yield from (f"{',' if i else '['}\n    {json.dumps(x)}" for i, x in enumerate(value))
            yield "\n  ]"
        else:
            yield json.dumps(value)
    yield "\n}\n"
