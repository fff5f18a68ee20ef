"""Build a PRISM or JANI model with Storm, in rationals: `python storm_process.py FOLDER`.

It reads FOLDER/request.json and FOLDER/model, and writes FOLDER/answer.json. It is a process of
its own because Storm logs to standard output, cannot be interrupted, and dies of a division by 0.
"""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_MODEL_TYPES = re.compile(
    r"\b(mdp|dtmc|nondeterministic|probabilistic|ctmc|stochastic|ctmdp|ma|pomdp|pta|popta|smg|lts)\b"
)


class Refused(Exception):
    """A fault of the user's, with its message."""


def _require_discrete(kind: str) -> None:
    if kind not in ("mdp", "dtmc", "nondeterministic", "probabilistic"):
        raise Refused(f"the model's type is {kind}; only an mdp or a dtmc can be read")


def _parse(storm: Any, path: Path, is_jani: bool) -> Any:
    if is_jani:
        description = storm.parse_jani_model(path, property_filter=[])[0]
        _require_discrete(description.model_type.name.lower())
        return description
    # stormpy has no name for some types, and fails on others before it tells their type.
    if declared := _MODEL_TYPES.search(re.sub("//.*", "", path.read_text("utf-8"))):
        _require_discrete(declared[1])
    return storm.parse_prism_program(path, prism_compatibility=True, simplify=False)


def _constant(storm: Any, constant: Any, text: str) -> object:
    is_truth = text in ("true", "false")
    if constant.type.is_boolean:
        if is_truth:
            return text == "true"
        wanted = "true or false"
    elif constant.type.is_integer:
        if re.fullmatch("-?[0-9]{1,18}", text):
            return int(text)
        wanted = "an integer of at most 18 digits"
    elif not is_truth:
        return storm.Rational(text)
    else:
        wanted = "a number"
    raise Refused(f"--const: {constant.name} must be {wanted}, not {text[:40]}")


def _with_constants(storm: Any, description: Any, given: Mapping[str, str]) -> Any:
    undefined = {c.name: c for c in description.constants if not c.defined}
    for name in given:
        if name not in undefined:
            is_set = any(c.name == name for c in description.constants)
            cause = "the file already defines" if is_set else "the file has no constant"
            left = ", ".join(undefined) or "none"
            raise Refused(f"--const: {cause} {name!r}; it leaves {left} undefined")
    if missing := [name for name in undefined if name not in given]:
        flags = " ".join(f"--const {name}=VALUE" for name in missing)
        subject = "the constant {} is" if len(missing) == 1 else "the constants {} are"
        raise Refused(f"{subject.format(', '.join(missing))} undefined; give {flags}")
    values = {name: _constant(storm, undefined[name], text) for name, text in given.items()}
    return storm.instantiate_constants(description, values)[0]


def _state_names(description: Any, model: Any, is_jani: bool) -> list[str]:
    """`x=1,y=true`. JANI's transient variables are no part of a state, and its locations are."""
    automata = description.automata if is_jani else []
    scopes = [description.global_variables, *(a.variables for a in automata)] if is_jani else []
    transient = {v.expression_variable.name for scope in scopes for v in scope if v.is_transient}
    located = {automaton.location_variable.name: automaton for automaton in automata}
    columns = {}
    for variable in model.state_valuations.get_all_variables():
        if variable.name in transient:
            continue
        values = model.state_valuations.get_values_states(variable)
        if (automaton := located.get(variable.name)) is None:
            columns[variable.name] = [f"{variable.name}={str(x).lower()}" for x in values]
        elif len(places := [place.name for place in automaton.locations]) > 1:
            columns[variable.name] = [f"{automaton.name}={places[x]}" for x in values]
    names = [",".join(parts) for parts in zip(*map(columns.get, sorted(columns)), strict=True)]
    return names or [str(state) for state in range(model.nr_states)]


def _states(model: Any, names: list[str]) -> Iterator[object]:
    """[name, labels, rewards, actions]. An action is [label, rewards, successors, chances]."""
    matrix, rewards = model.transition_matrix, list(model.reward_models.values())
    for state, name in enumerate(names):
        actions = []
        for row in range(matrix.get_row_group_start(state), matrix.get_row_group_end(state)):
            entries = [(entry.column, str(entry.value)) for entry in matrix.get_row(row)]
            label = "+".join(sorted(model.choice_labeling.get_labels_of_choice(row)))
            earned = [
                str(r.get_state_action_reward(row)) if r.has_state_action_rewards else "0"
                for r in rewards
            ]
            actions.append([label, earned, *zip(*entries, strict=True)])
        own = [str(r.get_state_reward(state)) if r.has_state_rewards else "0" for r in rewards]
        yield [name, sorted(model.labeling.get_labels_of_state(state)), own, actions]


def _build(storm: Any, folder: Path) -> dict[str, object]:
    request = json.loads((folder / "request.json").read_text())
    description = _parse(storm, folder / "model", request["jani"])
    description = _with_constants(storm, description, request["constants"])
    options = storm.BuilderOptions(build_full=True)
    options.set_build_choice_origins(False)
    options.set_exploration_checks()  # or a variable that leaves its range wraps in silence
    model = storm.build_model[storm.Rational](description, options=options)
    return {
        "reward_models": list(model.reward_models),
        "with_state_rewards": [
            name for name, r in model.reward_models.items() if r.has_state_rewards
        ],
        "labels": sorted(model.labeling.get_labels()),
        "states": list(_states(model, _state_names(description, model, request["jani"]))),
    }


def _cause(error: Exception) -> str:
    text = re.sub(r"^\w+Exception: ", "", str(error))
    if syntax := re.match(r"Parsing error at (\d+):(\d+):\s*(.*?),? here:\n\t?(.*)", text):
        line, column, expected, shown = syntax.groups()
        expected = expected.replace("<eoi>", "a declaration or the end of the file")
        excerpt = shown[max(int(column) - 40, 0) :][:80].strip()
        return f"line {line}, column {column}: a syntax error, {expected}, in {excerpt!r}"
    if syntax := re.search(r"parse error at (line \d+, column \d+): .*? - (.*)", text):
        return f"{syntax[1]}: a syntax error in the JSON, {syntax[2][:200]}"
    if "bad_any_cast" in text:
        return "Storm cannot evaluate an expression in rationals, such as a logarithm"
    return f"Storm refuses it: {' '.join(text.split())[:400]}"


def main(folder: Path) -> None:
    import stormpy

    storm: Any = stormpy
    storm.developer.set_log_level(storm.developer.LogLevel.OFF)
    try:
        answer = _build(storm, folder)
    except Refused as error:
        answer = {"error": str(error)}
    except (RuntimeError, ValueError, IndexError, storm.exceptions.StormError) as error:
        answer = {"error": _cause(error)}
    (folder / "answer.json").write_text(json.dumps(answer))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
