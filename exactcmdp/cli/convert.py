"""exactcmdp convert"""

import os
import shlex

import click

from exactcmdp.cli.model_input import takes_model
from exactcmdp.cli.output import emit, json_option
from exactcmdp.display import printable
from exactcmdp.errors import InputError
from exactcmdp.formats import flags_to_load, save
from exactcmdp.model import Model


def _shell_word(word: str) -> str:
    """Quoted for a shell, with control characters spelt out so that no terminal obeys them."""
    if word.isprintable():
        return shlex.quote(word)
    data = word.encode(errors="surrogateescape")
    return "$'" + "".join(chr(b) if bytes([b]).isalnum() else f"\\x{b:02x}" for b in data) + "'"


def _refuse_own_input(output: str) -> None:
    """Only JSON holds nothing but the model: a log has its samples, a DRN file its labels."""
    source = click.get_current_context().params["model_source"]
    is_same = os.path.isfile(source) and os.path.isfile(output) and os.path.samefile(source, output)
    if is_same and not source.lower().endswith(".json"):
        raise InputError(
            f"cannot write {printable(output)}: it is the input, and what it holds besides the "
            "model would be lost; choose another name"
        )


@click.command()
@takes_model
@click.option("-o", "--output", metavar="OUT", required=True, help="The file to write.")
@json_option
def command(model: Model, output: str, as_json: bool) -> None:
    """Write MODEL in another format, with every digit.

    OUT ends in .json, .csv, .tsv, .drn (for Storm) or .lp (for SoPlex and QSopt_ex). The flags
    that load it again are printed.

    \b
    Example:
      exactcmdp convert builtin:example1,states=3 -o example.csv
    """
    _refuse_own_input(output)
    save(model, output)
    flags = flags_to_load(model, output)

    def summary() -> str:
        if flags is None:
            return f"wrote {printable(output)}"
        path = os.path.join(os.curdir, output) if output.startswith("-") else output
        words = " ".join(map(_shell_word, [path, *flags]))
        return f"wrote {printable(output)}\nload it with: exactcmdp solve {words}"

    emit(as_json, lambda: {"output": output, "flags": flags}, summary)
