"""Writing a certificate of the lemmas, and making false ones from it."""

import copy
import json
import tempfile
from fractions import Fraction
from pathlib import Path

from exactcmdp.certificates.writing import certified_check, certified_frontier

HAIR = Fraction(1, 10**90)


def certificate_of(model, *, frontier=False):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "certificate.json")
        (certified_frontier if frontier else certified_check)(model, path)
        return json.loads(path.read_text())


def edited(document, path, value):
    """A copy in which the entry at `path` is `value`."""
    if not path:
        return value
    changed = copy.copy(document)
    changed[path[0]] = edited(document[path[0]], path[1:], value) if path[1:] else value
    return changed


def plus(text, amount):
    return str(Fraction(text) + amount)


def mutations(certificate):
    """(label, false certificate), each with its counts mended to agree with its lie."""
    points = certificate["breakpoints"]

    def listing(breakpoints):
        return certificate | {"breakpoints": breakpoints, "breakpoint_count": len(breakpoints)}

    for lemma in ("lemma1", "lemma2"):
        stated = certificate[lemma]
        flipped = stated | {"holds": not stated["holds"], "witness": None}
        yield f"{lemma} flipped", certificate | {lemma: flipped}
    most = "lemma1", "max_optimal_policies"
    yield "most", edited(certificate, most, plus(certificate["lemma1"][most[1]], 1))
    yield "count", certificate | {"breakpoint_count": len(points) + 1}
    if witness := certificate["lemma2"]["witness"]:
        twins = [witness["policies"][0]] * 2
        yield "witness", edited(certificate, ("lemma2", "witness", "policies"), twins)

    ends = [0, *(Fraction(x) for p in points for x in p.get("bracket", [p.get("lambda")] * 2)), 1]
    for i in range(len(points) + 1):
        between = str((ends[2 * i] + ends[2 * i + 1]) / Fraction(2))
        added = {"lambda": between, "optimal_policies": "1", "changes": []}
        yield "added", listing([*points[:i], added, *points[i:]])
    for i, point in enumerate(points):
        yield "missing", listing(points[:i] + points[i + 1 :])
        yield "doubled", listing(points[: i + 1] + points[i:])
        if i:
            yield "swapped", listing([*points[: i - 1], point, points[i - 1], *points[i + 1 :]])
        for sign in (1, -1):
            if "lambda" in point:
                moved = plus(point["lambda"], sign * HAIR)
                yield "lambda moved", edited(certificate, ("breakpoints", i, "lambda"), moved)
            if "bracket" in point:
                width = ends[2 * i + 2] - ends[2 * i + 1]
                moved = [plus(end, sign * width) for end in point["bracket"]]
                yield "bracket moved", edited(certificate, ("breakpoints", i, "bracket"), moved)

    paths = [("start",), *(("breakpoints", i) for i in range(len(points))), ("end",)]
    for path, point in zip(paths, [certificate["start"], *points, certificate["end"]], strict=True):
        more = plus(point["optimal_policies"], 1)
        yield "policies", edited(certificate, (*path, "optimal_policies"), more)
        for change in point["changes"][:1]:
            yield "change missing", edited(certificate, (*path, "changes"), point["changes"][1:])
            for key in ("actions", "after"):
                other = change[key][1:] if change[key] else change["actions"]
                yield f"{key} cut", edited(certificate, (*path, "changes", 0, key), other)

    vertices = certificate.get("vertices", [])
    for i, vertex in enumerate(vertices):
        yield "vertex missing", certificate | {"vertices": vertices[:i] + vertices[i + 1 :]}
        for key in vertex:
            yield "vertex moved", edited(certificate, ("vertices", i, key), plus(vertex[key], HAIR))
