"""Build options: which values they take, and how C and Python see them."""

import re
from collections.abc import Container, Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from ..errors import InputError, suggest
from ..settings import Settings

Value = bool | int | str

_SWITCH = {"true": "true", "on": "true", "yes": "true", "false": "false", "off": "false", "no": "false"}
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,18})")


def as_text(value: object) -> str:
    """A value as it stands in a variant's name. That name becomes C, so its alphabet is narrow."""
    text = str(value).lower() if isinstance(value, bool) else str(value).strip()
    if not re.fullmatch(r"-?[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}", text):
        raise InputError(f"{text!r:.70} cannot be an option's value. Use a number, true, false or one word.")
    return text


def typed(text: str) -> Value:
    if text in ("true", "false"):
        return text == "true"
    return int(text) if _INTEGER.fullmatch(text) else text


Text = Annotated[str, BeforeValidator(as_text)]


class Option(Settings):
    default: Text
    values: list[Text] = []  # noqa: RUF012 (pydantic copies defaults)
    """Empty if any value of the default's type will do."""
    help: str = ""

    @model_validator(mode="before")
    @classmethod
    def _allow_short_forms(cls, written: Any) -> Any:
        if isinstance(written, list) and written:
            return {"default": written[0], "values": written}
        return written if isinstance(written, Mapping) else {"default": written}

    @model_validator(mode="after")
    def _default_is_a_value(self) -> Self:
        if self.values and self.default not in self.values:
            raise ValueError(f"the default, {self.default}, is not among the values. Add it.")
        return self

    @property
    def choices(self) -> list[str]:
        return self.values or (["false", "true"] if isinstance(typed(self.default), bool) else [])

    def accept(self, name: str, given: object) -> str:
        """The value in its one spelling."""
        text = as_text(given)
        if self.choices:
            spellings = {choice.lower(): choice for choice in self.choices}
            match = spellings.get(text.lower()) or spellings.get(_SWITCH.get(text.lower(), ""))
            if match is None:
                raise InputError(
                    f"The option {name} cannot be '{text}'. Choose from: {', '.join(self.choices)}."
                )
            return match
        if type(typed(self.default)) is int and type(typed(text)) is not int:
            raise InputError(f"The option {name} cannot be '{text}'. Give a whole number.")
        return text


def option_name(written: str, known: Container[str]) -> str:
    """Spells an option's name as it is declared. Stored configs may say `optimize` for `optimise`."""
    name = written.strip().lower().replace("-", "_")
    return name if name in known else name.replace("optimize", "optimise")


def accept_all(given: Mapping[str, object], options: Mapping[str, Option], owner: str) -> dict[str, str]:
    """Gives each option's name and value in their one spelling, and refuses those that `owner` lacks."""
    accepted = {}
    for written, value in given.items():
        name = option_name(written, options)
        if name not in options:
            raise InputError(f"{owner} has no option '{written}'. {suggest(name, options)}")
        accepted[name] = options[name].accept(name, value)
    return accepted


def macro_name(*words: str) -> str:
    return re.sub(r"\W", "_", "_".join(words)).upper()


def option_macros(values: Mapping[str, str], options: Mapping[str, Option]) -> dict[str, object]:
    """OPTION_<NAME> is the value, and for words OPTION_<NAME>_<WORD> is 1 or 0."""
    macros: dict[str, object] = {}
    for name, text in values.items():
        value = typed(text)
        macros[macro_name("option", name)] = int(value) if isinstance(value, bool) else value
        for choice in (options[name].choices if name in options else []) or [text]:
            if isinstance(typed(choice), str):
                macros[macro_name("option", name, choice)] = int(choice == text)
    return macros
