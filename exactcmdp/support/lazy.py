"""A package's public names, each imported on first use."""

import importlib
import sys
from collections.abc import Collection, Mapping

from exactcmdp.compat.moved import former_name


def lazy_names(package: str, homes: Mapping[str, str], submodules: Collection[str] = ()) -> None:
    """Make `package` import each public name on first use. `homes` is {module: "name name …"}."""
    home_of = {name: home for home, names in homes.items() for name in names.split()}

    def find(name: str) -> object:
        if name not in home_of and name not in submodules:
            return former_name(package, name)
        module = importlib.import_module(f"{package}.{home_of.get(name, name)}")
        return module if name in submodules else getattr(module, name)

    public = sorted(home_of)
    vars(sys.modules[package]).update(__all__=public, __getattr__=find, __dir__=public.copy)
