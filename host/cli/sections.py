"""Lists a long command's options under headings in its --help."""

from collections.abc import Callable
from typing import Any

import click

from .common import Decorator, together


class SectionedCommand(click.Command):
    """Its --help gives the options of no section first, and then each `section` under its heading."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", "Options"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def section(heading: str, *options: Decorator) -> Decorator:
    """Joins options into one decorator. One that is in a section already stays in that."""

    def decorate(function: Callable[..., None]) -> Any:
        earlier = len(getattr(function, "__click_params__", ()))
        decorated = together(*options)(function)
        for parameter in decorated.__click_params__[earlier:]:
            vars(parameter).setdefault("section", heading)
        return decorated

    return decorate
