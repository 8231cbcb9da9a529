"""The text messages that clients send: ``config``, ``reset`` and ``eof``."""

import json
import reprlib
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from ..audio.samples import check_rate
from ..decoding.endpointing import Endpointing
from ..errors import OptionError
from .limits import MAX_ALTERNATIVES, MAX_UTTERANCE_SECONDS

_PAUSES = ("end_pause", "complete_pause", "unfinished_pause", "timeout", "longest")


class Wanted(NamedTuple):
    """A grammar, as a client gave it."""

    kind: Literal["name", "rules", "choice", "phrase_list"]
    texts: tuple[str, ...]


@dataclass(frozen=True)
class Config:
    """One connection's settings. The first three defaults are vosk-server's."""

    sample_rate: int = 8000
    words: bool = True
    max_alternatives: int = 0
    grammar: Wanted | None = None  # None is the server's own
    spot: bool = False
    endpointing: Endpointing = Endpointing()  # noqa: RUF009


def parse(message: str, config: Config) -> Config | Literal["reset", "eof"]:
    """``config`` as the message changes it, or its command. Raises an `EbsError` for anything else."""
    try:
        request = json.loads(message)
    except (ValueError, RecursionError):
        raise OptionError("a text message must be JSON; send audio in binary messages") from None
    if isinstance(request, dict):
        if isinstance(request.get("config"), dict):
            return _changed(config, request["config"])
        if request.get("eof"):
            return "eof"
        if request.get("reset"):
            return "reset"
    raise OptionError('a text message must be {"config": {...}}, {"reset": 1} or {"eof": 1}')


def _changed(config: Config, fields: dict[str, Any]) -> Config:
    """Unknown fields are passed over, as vosk-server does. So is its ``model``, which names a folder."""
    changes: dict[str, Any] = {
        name: _flag(name, fields[name]) for name in ("words", "spot") if name in fields
    }
    if "sample_rate" in fields:
        changes["sample_rate"] = check_rate(_number("sample_rate", fields["sample_rate"]))
    if "max_alternatives" in fields:
        count = _number("max_alternatives", fields["max_alternatives"])
        if not 0 <= count <= MAX_ALTERNATIVES or count % 1:
            raise OptionError(f"max_alternatives must be a whole number from 0 to {MAX_ALTERNATIVES}")
        changes["max_alternatives"] = int(count)
    if "grammar" in fields or "phrase_list" in fields:
        changes["grammar"] = _wanted(fields.get("grammar"), fields.get("phrase_list"))
    pauses: dict[str, Any] = {
        name: None if (name, fields[name]) == ("timeout", None) else _number(name, fields[name])
        for name in _PAUSES
        if name in fields
    }
    if pauses.get("longest", 0) > MAX_UTTERANCE_SECONDS:
        raise OptionError(f"longest may be at most {MAX_UTTERANCE_SECONDS:g} s")
    return replace(config, endpointing=replace(config.endpointing, **pauses), **changes)


def _wanted(grammar: object, phrase_list: object) -> Wanted | None:
    if phrase_list not in (None, []):
        if grammar is not None:
            raise OptionError("give either grammar or phrase_list, not both")
        return Wanted("phrase_list", _texts("phrase_list", phrase_list))
    if isinstance(grammar, str):
        is_name = grammar.startswith("builtin:") or not ("<" in grammar or ";" in grammar)
        return Wanted("name" if is_name else "rules", _texts("grammar", [grammar]))
    return None if grammar is None else Wanted("choice", _texts("grammar", grammar))


def _texts(name: str, value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise _wrong(name, "a list of strings", value)
    try:
        "".join(value).encode()
    except UnicodeError:  # JSON can spell half a surrogate pair
        raise _wrong(name, "valid Unicode", value) from None
    return tuple(value)


def _number(name: str, value: Any) -> float:
    """A number in quotes will do, as it does for vosk-server."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise _wrong(name, "a number", value) from None


def _flag(name: str, value: object) -> bool:
    if value not in (0, 1, None):
        raise _wrong(name, "true or false", value)
    return bool(value)


def _wrong(name: str, kind: str, value: object) -> OptionError:
    return OptionError(f"{name} must be {kind}, not {reprlib.repr(value)}")
