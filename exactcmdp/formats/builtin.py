"""Built-in models, named as in `builtin:example1,states=3`."""

from exactcmdp.errors import InputError
from exactcmdp.examples import builtin
from exactcmdp.formats.specs import split_spec
from exactcmdp.model import Built


def read(spec: str, **flags: object) -> Built:
    name, options = split_spec(spec)
    for key in options.keys() & flags.keys():
        raise InputError(f"the {key} is given twice, as an option and as --{key}")
    return builtin(name, **options, **flags)
