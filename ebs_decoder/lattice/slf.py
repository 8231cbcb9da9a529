"""HTK's Standard Lattice Format.

``W=`` is the word that ends on a link, or the class where a lattice has no words. ``d=`` names the class and
phone. What SLF has no field for goes in ``k=`` (pause, or a later piece of its phone) and ``g=`` (tags).
"""

import json
import re
from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np

from ..errors import LatticeError
from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from .path import Symbols
from .tables import FORMAT_VERSION, LATTICE_ARC, Tables, check_version

_NULL = "!NULL"
_STAMP = re.compile(r"^# ebs-lattice (\d{1,9})\b(?: frame_step=(\S+) labels=(words|classes))?", re.MULTILINE)
_FIELD = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"(?![^ \t\r])|[^ \t\r"][^ \t\r]*)|[^ \t\r]+')
_PLAIN = re.compile(r"""[^\s"'\\!#\0-\37][^\s"\\#\0-\37]*""")
_ALIGNMENT = re.compile(r":(\w+)(?:/(.+))?,[^,:]+:", re.DOTALL)


def encode(tables: Tables) -> str:
    phones, words, tags = tables.symbols
    times = [np.format_float_positional(time, trim="0") for time in tables.times]
    lengths = tables.times[tables.arcs["target"]] - tables.times[tables.arcs["source"]]
    names, labels = [*map(_quote, words), _NULL], "words" if words else "classes"
    lines = [
        f"# ebs-lattice {FORMAT_VERSION} frame_step={tables.frame_step!r} labels={labels}",
        "VERSION=1.0",
        f"start=0 end={len(times) - 1}",
        f"N={len(times)} L={len(tables.arcs)}",
        *(f"I={node} t={time}" for node, time in enumerate(times)),
    ]
    for row, (arc, length) in enumerate(zip(tables.arcs.tolist(), lengths.tolist(), strict=True)):
        source, target, label, phone, word, tag, pause, first, acoustic, graph = arc
        piece = CLASSES[label] + ("" if phone == NONE else f"/{phones[phone]}")
        line = (
            f"J={row} S={source} E={target} W={names[word] if words else CLASSES[label]} "
            f"a={acoustic!r} l={graph!r}"
        )
        if pause or not first:
            line += " k=" + ",".join(["pause"] * pause + ["later"] * (not first))
        if tag != NONE:
            line += f" g={_quote(json.dumps(tags[tag], ensure_ascii=False))}"
        # Last, since its closing colon shows that the file was not cut short.
        lines.append(f"{line} d={_quote(f':{piece},{length:.6g}:')}")
    return "\n".join([*lines, ""])


def decode(text: str) -> Tables:
    stamp = _STAMP.search(text)
    if not stamp:
        raise LatticeError("not a lattice that ebs-decoder wrote: it has no '# ebs-lattice' line")
    check_version(int(stamp[1]))
    phones, words, tags = (defaultdict[Any, int](count().__next__) for _ in range(3))
    header: dict[str, str] = {}
    frames, arcs, number = [], [], 1
    try:
        frame_step = float(stamp[2] or "")
        for number, line in enumerate(text.split("\n"), 1):  # noqa: B007 (the handlers name the line)
            fields = {} if line.lstrip().startswith("#") else dict(_FIELD.findall(line))
            if "" in fields:
                raise ValueError("expected NAME=VALUE")
            if "I" in fields:
                frames.append((int(fields["I"]), round(float(fields["t"]) / frame_step)))
            elif "J" in fields:
                piece = _ALIGNMENT.fullmatch(_unquote(fields["d"]))
                if not piece or piece[1] not in CLASSES:
                    raise ValueError("d= does not name a class")
                kinds = fields.get("k", "").split(",")
                named = stamp[3] == "words" and fields["W"] != _NULL
                arcs.append((
                    int(fields["S"]), int(fields["E"]), CLASSES.index(piece[1]),
                    phones[piece[2]] if piece[2] else NONE,
                    words[_unquote(fields["W"])] if named else NONE,
                    tags[tuple(map(str, json.loads(_unquote(fields["g"]))))] if "g" in fields else NONE,
                    "pause" in kinds, "later" not in kinds, float(fields["a"]), float(fields["l"]),
                ))  # fmt: skip
            else:
                header.update(fields)
        if (int(header["N"]), int(header["L"])) != (len(frames), len(arcs)):
            raise ValueError("it is truncated, or N= and L= miscount its nodes and links")
        if [node for node, _ in sorted(frames)] != list(range(len(frames))):
            raise ValueError("its nodes are not numbered from 0")
        times = np.array([frame for _, frame in sorted(frames)], np.int64)
        return Tables(
            times, np.array(arcs, LATTICE_ARC), Symbols(*map(tuple, (phones, words, tags))), frame_step
        )
    except KeyError as missing:
        raise LatticeError(f"line {number}: {missing.args[0]}= is missing") from None
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise LatticeError(f"line {number}: damaged SLF ({str(error)[:100]})") from None


def _quote(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    escaped = re.sub(r'["\\]', r"\\\g<0>", text)
    return '"' + re.sub(r"[\0-\37]", lambda control: f"\\{ord(control[0]):03o}", escaped) + '"'


def _unquote(value: str) -> str:
    if not value.startswith('"'):
        return value
    return re.sub(r"\\(?:([0-7]{3})|(.))", lambda found: found[2] or chr(int(found[1], 8)), value[1:-1])
