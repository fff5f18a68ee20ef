"""Build a PRISM or JANI model with Storm: a pickled `Request` comes in, and an `Answer` goes out.

This is a process of its own because Storm logs to standard output, cannot be interrupted, and
dies of a division by 0.
"""

import ctypes
import gc
import os
import pickle
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import Any

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import InputError, quoted
from exactcmdp.formats.drn.explicit import Explicit, Rewards
from exactcmdp.formats.drn.query import reading_property
from exactcmdp.formats.prism.jani import Jani
from exactcmdp.formats.prism.jani_properties import question_of
from exactcmdp.formats.prism.program import Program
from exactcmdp.formats.prism.reader import Answer, Request
from exactcmdp.formats.prism.rewriting import Rewriter
from exactcmdp.formats.prism.source import Source
from exactcmdp.formats.properties.evaluation import Columns, evaluate
from exactcmdp.formats.properties.expressions import Expression, joined, names_in, number, to_text
from exactcmdp.formats.properties.question import REACH, Question
from exactcmdp.formats.properties.syntax import parse_property

_MAX_BUILDS = 20
_PR_SET_PDEATHSIG = 1


def answer(request: Request) -> Answer:
    import stormpy

    storm: Any = stormpy
    storm.developer.set_log_level(storm.developer.LogLevel.OFF)
    with _faults_explained(storm, request):
        return _answer(storm, request)


def _answer(storm: Any, request: Request) -> Answer:
    source = (Jani if request.is_jani else Program)(storm, request.text, request.constants)
    question, rewriter = None, Rewriter()
    source.declare(rewriter)
    if request.property is not None:
        with reading_property():
            if isinstance(source, Jani):
                question = question_of(source, request.property).mapped(source.resolved)
            else:
                question = parse_property(request.property).mapped(source.resolved)
    stop = _stop(question, source, rewriter) if question and request.may_stop else None
    used = {name for t in question.targets for name in names_in(t.decided)} if question else set()
    labels = {f'"{name.removeprefix(REACH)}"' for name in request.names if name.startswith(REACH)}
    wanted = _wanted(source.rewards(), question, request.names)
    source.asked = used | labels | wanted
    model, names, columns = _build(storm, source, rewriter, stop)
    explicit = _explicit(model, names)
    for name, values in columns.items():
        is_real = isinstance(values[0], storm.Rational)  # as a transient variable of JANI may be
        own = (number(to_fmpq(str(x))) for x in values) if is_real else values
        explicit.variables[name] = list(own) if name in used else ()
    built = model.reward_models
    for name, key in source.rewards():
        if key in built or key not in wanted:
            explicit.rewards.append(_rewards(name, built[key] if key in wanted else None))
    return Answer(explicit, question)


def _wanted(rewards: list[tuple[str, str]], question: Question | None, names: set[str]) -> set[str]:
    """Storm's names of the reward models that the property or the flags may mean."""
    asked = {q.reward for q in question.quantities if q.kind == "R"} if question else names
    return {
        key
        for position, (name, key) in enumerate(rewards, 1)
        if name in asked or position in asked or (position == 1 and None in asked)
    }


def _stop(question: Question, source: Source, rewriter: Rewriter) -> Expression | None:
    """Where Storm need not go on, since every total has ended. Stopping only saves time."""
    if set(question.step_bounds) != {None} or not all(q.target for q in question.quantities):
        return None
    decided = source.without_labels(joined("&", *(t.decided for t in question.targets)))
    with suppress(InputError), rewriter.off_states("a target"):
        # This raises if a name or a type is wrong. The reader says so later, in its own words.
        lowest: Columns = {name: ends[:1] for name, ends in rewriter.ranges.items()}
        if isinstance(evaluate(decided, lowest, 1)[0], bool):
            return rewriter.whole(decided)
    return None


def _build(
    storm: Any, source: Source, rewriter: Rewriter, stop: Expression | None
) -> tuple[Any, list[str], Columns]:
    build = storm.build_model[storm.Rational]
    for _ in range(_MAX_BUILDS):
        description, ending = source.description(rewriter, stop)
        options, failure = storm.BuilderOptions(ending, build_full=True), None
        options.set_build_choice_origins(False)
        options.set_exploration_checks()
        try:
            model = build(description, options=options)
        except RuntimeError as error:
            if rewriter.trapped and "out-of-bounds" in str(error):
                listed = " or ".join(sorted(quoted(to_text(x)) for x in rewriter.trapped))
                raise InputError(
                    f"a variable leaves its range, or {listed} is no integer where it is used"
                ) from None
            if not rewriter.has_doubts:
                raise
            # A gap in a table may be the cause. Build past the fault, and let the states tell.
            options.set_exploration_checks(False)
            options.set_add_out_of_bounds_state()
            try:
                model, failure = build(description, options=options), error
            except RuntimeError:
                raise error from None
        valuations = model.state_valuations
        values = {v.name: valuations.get_values_states(v) for v in valuations.get_all_variables()}
        if failure and model.labeling.contains_label("out_of_bounds"):
            for state in model.labeling.get_states("out_of_bounds"):
                values = {name: x[:state] + x[state + 1 :] for name, x in values.items()}
        names, columns = source.states(description, values)
        names = names or list(map(str, range(model.nr_states)))
        if (cause := rewriter.unsettled(columns, names)) is None:
            if failure:
                raise failure
            return model, names, columns
    raise InputError(
        f"Storm would round {cause}, and {_MAX_BUILDS} builds with exact values did not find all "
        "the states; narrow the variables' ranges, or write it in integers"
    )


def _explicit(model: Any, names: list[str]) -> Explicit:
    matrix, explicit = model.transition_matrix, Explicit(names)
    explicit.starts = [*map(matrix.get_row_group_start, range(len(names))), matrix.nr_rows]
    explicit.actions = [None] * matrix.nr_rows
    for label in sorted(model.choice_labeling.get_labels()):
        for row in model.choice_labeling.get_choices(label):
            other = explicit.actions[row]
            explicit.actions[row] = f"{other}+{label}" if other else label
    ends = list(accumulate(map(len, map(matrix.get_row, range(matrix.nr_rows))), initial=0))
    rows = list(map(slice, ends, ends[1:]))
    successors, chances = zip(*[(x.column, str(x.value)) for x in matrix], strict=True)
    explicit.successors = list(map(successors.__getitem__, rows))
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}  # most rows repeat another's
    explicit.chances = [shared.setdefault(x, x) for x in map(chances.__getitem__, rows)]
    for label in model.labeling.get_labels():
        explicit.labels[label] = list(model.labeling.get_states(label))
    return explicit


def _rewards(name: str, given: Any) -> Rewards:
    rewards = Rewards(name)
    if given is not None and given.has_state_rewards:
        rewards.of_states = list(map(sys.intern, map(str, given.state_rewards)))
    if given is not None and given.has_state_action_rewards:
        rewards.of_actions = list(map(sys.intern, map(str, given.state_action_rewards)))
    return rewards


@contextmanager
def _faults_explained(storm: Any, request: Request) -> Iterator[None]:
    try:
        try:
            yield
        except InputError:
            raise
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
            if not request.is_jani:
                raise
            # A malformed file ends up here, and Storm's parser can say what is wrong with it.
            storm.parse_jani_model_from_string(request.text, property_filter=[])
            raise InputError(f"a part of the file is malformed or unsupported: {error!r}") from None
    except InputError:
        raise
    except (RuntimeError, ValueError, IndexError, storm.exceptions.StormError) as error:
        raise InputError(_cause(error)) from None


def _cause(error: Exception) -> str:
    text = re.sub(r"^\w+Exception: ", "", str(error))
    if syntax := re.match(r"Parsing error at (\d+):(\d+):\s*(.*?),? here:\n\t?(.*)", text):
        line, column, expected, shown = syntax.groups()
        expected = expected.replace("<eoi>", "a declaration or the end of the file")
        excerpt = shown[max(int(column) - 40, 0) :][:80].strip()
        return f"line {line}, column {column}: a syntax error, {expected}, in {excerpt!r}"
    if syntax := re.search(r"parse error at (line \d+, column \d+): .*? - (.*)", text):
        return f"{syntax[1]}: a syntax error in the JSON, {syntax[2][:200]}"
    if long := re.search(r"Value (\S+) cannot be encoded in 64 bits", text):
        return (
            f"Storm keeps a numerator or a denominator in 64 bits, where {long[1][:40]} does not "
            "fit. If it is a reward in a JANI location, assign it on the edges"
        )
    if "bad_any_cast" in text:
        return "Storm cannot evaluate a logarithm, a sine or a cosine in rationals"
    text = re.sub(r"(in file )?'?/dev/fd/\d+'?,? ?", "", " ".join(text.split()))
    return f"Storm refuses it: {text[:400]}"


def main(parent: int) -> None:
    if sys.platform == "linux":  # end with the parent, even if that is killed outright
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        return
    gc.disable()
    sys.setrecursionlimit(20_000)  # a long sum or chain of conditions is a deep tree
    sys.set_int_max_str_digits(0)
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever Storm prints stays out of the answer
    with output:
        try:
            pickle.dump(answer(pickle.load(sys.stdin.buffer)), output)
        except InputError as error:
            pickle.dump(error, output)
    os._exit(0)  # freeing the states one by one would take longer than sending them


if __name__ == "__main__":
    main(int(sys.argv[1]))
