"""Lets a command take a dataclass of options as one parameter, which typer itself cannot."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Annotated, Any, get_args, get_origin


class Without:
    """Leaves options out of one command: ``Annotated[DecoderOptions, Without("beam")]``."""

    def __init__(self, *names: str) -> None:
        self.names = names


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """``command`` as typer needs it, with each group spelled out as the options that it holds.

    A command's own parameter stands in for a group's option of the same name, and both get the value.
    """
    own = inspect.signature(command).parameters
    groups: dict[str, tuple[Any, list[str]]] = {}
    spelled: list[inspect.Parameter] = []
    for name, parameter in own.items():
        kind = parameter.annotation
        kind, *notes = get_args(kind) if get_origin(kind) is Annotated else [kind]
        if not (isinstance(kind, type) and is_dataclass(kind)):
            spelled.append(parameter)
            continue
        left_out = {option for note in notes for option in note.names}
        options = [each for each in inspect.signature(kind).parameters.values() if each.name not in left_out]
        groups[name] = kind, [option.name for option in options]
        spelled += [option for option in options if option.name not in own]

    def call(**values: Any) -> None:
        made = {name: kind(**{key: values[key] for key in keys}) for name, (kind, keys) in groups.items()}
        command(**{name: made[name] if name in made else values[name] for name in own})

    call.__name__, call.__doc__ = command.__name__, command.__doc__
    call.__annotations__ = {each.name: each.annotation for each in spelled}
    call.__dict__["__signature__"] = inspect.Signature(
        [each.replace(kind=each.KEYWORD_ONLY) for each in spelled]
    )
    return call
