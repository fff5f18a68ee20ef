"""exactcmdp convert"""

import os
import shlex

import click

from exactcmdp.cli.model_input import model_arguments, takes_any_model
from exactcmdp.cli.output import emit, json_option
from exactcmdp.cli.overwrites import is_same
from exactcmdp.formats import flags_to_load, save
from exactcmdp.formats.json_update import update
from exactcmdp.model import Problem
from exactcmdp.support.display import printable


def _shell_word(word: str) -> str:
    """Quoted for a shell, with control characters spelt out so that no terminal obeys them."""
    if word.isprintable():
        return shlex.quote(word)
    data = word.encode(errors="surrogateescape")
    return "$'" + "".join(chr(b) if bytes([b]).isalnum() else f"\\x{b:02x}" for b in data) + "'"


@click.command()
@takes_any_model
@click.option("-o", "--output", metavar="OUT", required=True, help="The file to write.")
@json_option
def command(model: Problem, output: str, as_json: bool) -> None:
    """Write MODEL in another format, with every digit.

    OUT ends in .json, .csv, .tsv, .drn (for Storm) or .lp (for SoPlex and QSopt_ex). The flags
    that load it again are printed.

    \b
    Example:
      exactcmdp convert builtin:example1,states=3 -o example.csv
    """
    source, given = model_arguments()
    if source and is_same(source, output):
        update(output, model, given)
    else:
        save(model, output)
    flags = flags_to_load(model, output)

    def summary() -> str:
        if flags is None:
            return f"wrote {printable(output)}"
        path = os.path.join(os.curdir, output) if output.startswith("-") else output
        words = " ".join(map(_shell_word, [path, *flags]))
        use = "frontier" if any(c.budget is None for c in model.constraints) else "solve"
        return f"wrote {printable(output)}\nload it with: exactcmdp {use} {words}"

    emit(as_json, lambda: {"output": output, "flags": flags}, summary)
