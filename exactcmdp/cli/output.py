"""How every command prints: a short summary, or with --json one object."""

import json
from collections.abc import Callable, Mapping

import click

from exactcmdp.planning.filters import filters_off
from exactcmdp.support.console import for_console

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, with every digit."
)

certificate_option = click.option(
    "--certificate", metavar="FILE", help="Write a proof of the result, which `verify` checks."
)

cap_option = click.option(
    "--max-breakpoints",
    metavar="N",
    help="Stop with exit 3 past N breakpoints.  [default: 500,000, or ten for each (step, state, "
    "action) if that is more]",
)

table_option = click.option(
    "--table", metavar="FILE", help="Write the main table to a .csv or .tex file."
)


def _switch_filters(context: click.Context, _: click.Parameter, off: bool) -> None:
    if off:
        context.with_resource(filters_off())


filters_option = click.option(
    "--no-filters",
    is_flag=True,
    expose_value=False,
    callback=_switch_filters,
    help="Decide every comparison in integers. Slower, with the same result.",
)


def emit(
    as_json: bool, document: Callable[[], Mapping[str, object]], summary: Callable[[], str]
) -> None:
    """Print one of the two forms. Only that one is computed."""
    click.echo(json.dumps(document()) if as_json else for_console(summary()))
