"""exactcmdp coq"""

import click

from exactcmdp.cli import EXIT_NEGATIVE
from exactcmdp.cli.output import emit, json_option
from exactcmdp.support.display import printable, table
from proofs_checks.formal.checks import check_coq_file, check_proofs


@click.command("coq", short_help="Have Coq check the proofs, or a file of verify --coq.")
@click.argument("file", required=False)
@click.option(
    "--keep",
    metavar="DIR",
    help="Build the proofs in this folder, and reuse what is up to date there.  "
    "[default: a temporary folder]",
)
@json_option
def command(file: str | None, keep: str | None, as_json: bool) -> None:
    """Have Coq check every formal proof, or only FILE, which `verify --coq` wrote.

    A theorem is accepted if it has its stated type, has no hole, and assumes nothing but the
    axioms of Coq's real numbers and of its 63-bit integers. Exits 1 on a rejection.

    \b
    Examples:
      exactcmdp coq
      exactcmdp verify model.json result.json --coq optimum.v
      exactcmdp coq optimum.v
    """
    found = check_proofs(keep=keep) if file is None else {file: check_coq_file(file, keep=keep)}
    valid = not any(found.values())

    def summary() -> str:
        if file is not None and valid:
            return f"accepted: Coq proved the result in {printable(file)} for the model there"
        if file is not None:
            return f"rejected: {printable(str(found[file]))}"
        rows = table((name, f"rejected: {x}" if x else "accepted") for name, x in found.items())
        return f"{rows}\nCoq accepted {list(found.values()).count(None)} of {len(found)}."

    emit(as_json, lambda: {"valid": valid, "objections": found}, summary)
    if not valid:
        raise click.exceptions.Exit(EXIT_NEGATIVE)
