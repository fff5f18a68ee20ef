"""Ask Storm one query in rationals, and print the answer as JSON.

    python storm_query.py MODEL QUERY PRECISION CONSTANTS

MODEL is DRN, PRISM or JANI. For JANI, QUERY names one of the file's properties.
Storm's default precision is 10⁻⁴ even on a rational model. At 0 a constrained optimum is exact,
but a Pareto query does not finish.
"""

import json
import sys
from typing import Any


def _build(storm: Any, path: str, query: str, constants: str) -> tuple[Any, Any]:
    if path.endswith(".drn"):
        return storm.build_model_from_drn[storm.Rational](path), storm.parse_property(query)
    if path.endswith(".jani"):
        source, queries = storm.parse_jani_model(path, property_filter=[query])
    else:
        source = storm.parse_prism_program(path, prism_compatibility=True)
        queries = storm.parse_properties(query, source)
    if constants:
        source, queries = storm.instantiate_constants(source, constants, queries)
    return storm.build_model[storm.Rational](source, queries), queries[0]


def main(path: str, query: str, precision: str, constants: str) -> None:
    import stormpy

    storm: Any = stormpy
    model, parsed = _build(storm, path, query, constants)
    environment = storm.environments.default(model)
    environment.modelchecker().multi().precision = storm.Rational(precision)
    result = storm.model_checking(model, parsed, only_initial_states=True, environment=environment)
    answer: object
    if hasattr(result, "get_under_approximation"):
        answer = [[str(x) for x in point] for point in result.get_under_approximation().vertices]
    else:
        answer = str(result.get_value(model.initial_states[0]))
    print(json.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
