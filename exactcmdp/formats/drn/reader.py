"""Models from DRN, Storm's explicit format. A state's reward adds to each of its actions'."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from flint import fmpq

from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.drn.parser import Action, Drn, State, parse_drn
from exactcmdp.formats.specs import split_bound
from exactcmdp.formats.text import PathLike, read_lines
from exactcmdp.formats.transitions import Outcomes
from exactcmdp.model import Constraint, Model, Row, build_model
from exactcmdp.model.build import to_horizon, to_name
from exactcmdp.model.probabilities import ProbabilityReader

_NO_LABEL = "__NOLABEL__"


def read(
    path: PathLike,
    *,
    horizon: object = None,
    initial: object = None,
    terminal: Iterable[object] = (),
    maximize: object = None,
    minimize: object = None,
    limit: str | Iterable[str] | Mapping[str, object] = (),
) -> Model:
    with read_lines(path, whole=True) as lines:
        drn = parse_drn(lines)
    models = _reward_models(drn)
    if (maximize is None) == (minimize is None):
        raise InputError(f"give one of --maximize NAME and --minimize NAME; {_listing(models)}")
    objective = _index(minimize if maximize is None else maximize, models)
    limits = _limits(limit, models)
    H = _horizon(horizon, drn)
    names = [_state_name(index, state) for index, state in enumerate(drn.states)]
    reader = ProbabilityReader()
    columns = {name: index for name, (index, _) in limits.items()}
    model = build_model(
        _rows(drn, names, objective, columns, reader),
        horizon=H,
        initial=_start(drn, names, reader) if initial is None else initial,
        budget={name: bound for name, (_, bound) in limits.items()},
        minimize=minimize is not None,
        terminal=terminal,
    )
    reader.warn()
    return model


def _reward_models(drn: Drn) -> list[str]:
    names = drn.note.get("reward_models", drn.reward_models)
    if not isinstance(names, list) or len(names) != len(drn.reward_models):
        raise InputError("the note at the top does not match @reward_models")
    if len(set(map(to_name, names))) < len(names):
        raise InputError("@reward_models: a name is given twice")
    return [to_name(name) for name in names]


def _listing(models: Sequence[str]) -> str:
    if not models:
        return "the file has no reward models"
    return f"the file's reward models are {', '.join(map(quoted, models))}"


def _index(name: object, models: Sequence[str]) -> int:
    if name not in models:
        raise InputError(f"no reward model {quoted(name)}; {_listing(models)}")
    return models.index(name)


def _limits(
    given: str | Iterable[str] | Mapping[str, object], models: Sequence[str]
) -> dict[str, tuple[int, object]]:
    """{constraint: (its reward model, its budget)}."""
    if isinstance(given, Mapping):
        bounds = list(given.items())
    else:
        bounds = [_bound(text, models) for text in ([given] if isinstance(given, str) else given)]
    uses = Counter(name for name, _ in bounds)
    limits: dict[str, tuple[int, object]] = {}
    for name, bound in bounds:
        side = ".min" if Constraint.parse(name, bound).at_least else ".max"
        constraint = name + side if uses[name] > 1 else name
        if constraint in limits:
            raise InputError(f"--limit: {quoted(name)} is bounded twice from the same side")
        limits[constraint] = _index(name, models), bound
    return limits


def _bound(text: str, models: Sequence[str]) -> tuple[str, object]:
    if text in models:
        return text, None  # a frontier needs no budget
    name, bound = split_bound(text)
    if name is None and "" in models and bound.lstrip()[:2] in ("<=", ">="):
        return "", bound
    if name is None:
        raise InputError(
            f"--limit: expected 'NAME<=B' or 'NAME>=B', not {quoted(text)}; {_listing(models)}"
        )
    # "NAME=B" reads as an equation, which it would not be.
    if not bound.startswith(("<=", ">=")):
        raise InputError(f"--limit: write <= or >= in {quoted(text)}")
    return name, bound


def _horizon(given: object, drn: Drn) -> int:
    unrolled = drn.note.get("unrolled")
    H = to_horizon(unrolled if given is None else given)
    if unrolled not in (None, H):
        raise InputError(
            f"--horizon: the file's steps were unrolled for {quoted(unrolled)}, not {H}"
        )
    return H


def _state_name(index: int, state: State) -> str:
    with located(f"line {state.line}"):
        return to_name(state.note.get("name", index))


def _outcomes(action: Action, names: Sequence[str], reader: ProbabilityReader) -> Outcomes:
    place = f"line {action.line}"
    if (last := max(action.successors, default=0)) >= len(names):
        raise InputError(f"{place}: unknown successor {last}: the last state is {len(names) - 1}")
    return Outcomes([names[i] for i in action.successors], action.probabilities, reader, place)


def _start(drn: Drn, names: Sequence[str], reader: ProbabilityReader) -> object:
    marked = [index for index, state in enumerate(drn.states) if state.is_initial]
    if len(marked) != 1:
        raise InputError(f"{len(marked):,} states are labelled init; give --initial")
    state = drn.states[marked[0]]
    if state.note.get("added") == "start" and state.actions:
        return _outcomes(state.actions[0], names, reader).next
    return names[marked[0]]


def _action_names(state: State) -> list[object]:
    """An action's label, or where that does not tell it from the others, its position too."""
    labels = [
        str(position) if action.label == _NO_LABEL else action.label
        for position, action in enumerate(state.actions)
    ]
    uses = Counter(labels)
    return [
        action.note.get("name", f"{label}#{position}" if uses[label] > 1 else label)
        for position, (label, action) in enumerate(zip(labels, state.actions, strict=True))
    ]


def _rows(
    drn: Drn,
    names: Sequence[str],
    objective: int,
    columns: Mapping[str, int],
    reader: ProbabilityReader,
) -> Iterator[Row]:
    zeros = [fmpq(0)] * len(drn.reward_models)
    for name, state in zip(names, drn.states, strict=True):
        if "added" in state.note:
            continue
        for label, action in zip(_action_names(state), state.actions, strict=True):
            pairs = zip(state.rewards or zeros, action.rewards or zeros, strict=True)
            rewards = [x + y for x, y in pairs]
            yield Row(
                name,
                label,
                rewards[objective],
                {constraint: rewards[index] for constraint, index in columns.items()},
                _outcomes(action, names, reader).next,
                state.note.get("step"),
                f"line {action.line}",
            )
