"""HTK's Standard Lattice Format.

``W=`` is the word that ends on a link, or the class where a lattice has no words. ``d=`` names the class and
phone. What SLF has no field for goes in ``k=`` (pause, or a later piece of its phone) and ``g=`` (tags).
"""

import json
import re
from array import array
from codecs import getincrementaldecoder
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from io import BufferedReader
from itertools import count
from typing import Any

import numpy as np

from ..errors import LatticeError
from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from .path import Symbols
from .tables import BLOCK_ARCS, LATTICE_ARC, Tables, check_size, check_version

VERSION = 1
#: The line that names the version must lie in so many bytes.
HEAD_BYTES = 1 << 16
_NULL = "!NULL"
_STAMP = re.compile(r"^# ebs-lattice (\d{1,9})\b(?: frame_step=(\S+) labels=(words|classes))?", re.MULTILINE)
_FIELD = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"(?![^ \t\r])|[^ \t\r"][^ \t\r]*)|[^ \t\r]+')
_PLAIN = re.compile(r"""[^\s"'\\!#\0-\37][^\s"\\#\0-\37]*""")
_ALIGNMENT = re.compile(r":(\w+)(?:/(.+))?,[^,:]+:", re.DOTALL)


def encode(tables: Tables) -> Iterator[str]:
    """The text, a block of lines at a time."""
    (phones, words, tags), frames, step = tables.symbols, tables.frames, tables.frame_step
    names = [*map(_quote, words), _NULL]

    @cache
    def ending(label: int, phone: int, tag: int, pause: bool, first: bool, length: int) -> str:
        text = " k=" + ",".join(["pause"] * pause + ["later"] * (not first)) if pause or not first else ""
        if tag != NONE:
            text += f" g={_quote(json.dumps(tags[tag], ensure_ascii=False))}"
        piece = CLASSES[label] + ("" if phone == NONE else f"/{phones[phone]}")
        # Last, since its closing colon shows that the file was not cut short.
        return f"{text} d={_quote(f':{piece},{length * step:.6g}:')}\n"

    yield f"# ebs-lattice {VERSION} frame_step={step!r} labels={'words' if words else 'classes'}\n"
    yield f"VERSION=1.0\nstart=0 end={len(frames) - 1}\nN={len(frames)} L={len(tables.arcs)}\n"
    times = tables.times
    for base in range(0, len(times), BLOCK_ARCS):
        seconds = cache(lambda time: np.format_float_positional(time, trim="0"))
        nodes = enumerate(times[base : base + BLOCK_ARCS].tolist(), base)
        yield "".join([f"I={node} t={seconds(time)}\n" for node, time in nodes])
    rows = count()
    for block in tables.blocks():
        lengths = (frames[block["target"]] - frames[block["source"]]).tolist()
        columns = [block[field].tolist() for field in LATTICE_ARC.names or ()]
        yield "".join([
            f"J={next(rows)} S={source} E={target} W={names[word] if words else CLASSES[label]} "
            f"a={acoustic!r} l={graph!r}{ending(label, phone, tag, pause, first, length)}"
            for source, target, label, phone, word, tag, pause, first, acoustic, graph, length
            in zip(*columns, lengths, strict=True)
        ])  # fmt: skip


def decode(file: "BufferedReader[Any]") -> Tables:
    stamp = _STAMP.search(getincrementaldecoder("utf-8-sig")().decode(file.peek()))
    if not stamp:
        raise LatticeError("not a lattice that ebs-decoder wrote: it has no '# ebs-lattice' line")
    check_version(int(stamp[1]), VERSION)
    phones, words, tags = (defaultdict[Any, int](count().__next__) for _ in range(3))
    header: dict[str, str] = {}
    nodes, frames, arcs, packed, number = array("q"), array("q"), [], bytearray(), 1
    try:
        frame_step = float(stamp[2] or "")
        for number, line in enumerate(file, 1):
            text = line.decode("utf-8-sig" if number == 1 else "utf-8").removesuffix("\n")
            fields = {} if text.lstrip().startswith("#") else dict(_FIELD.findall(text))
            if "" in fields:
                raise ValueError("expected NAME=VALUE")
            if "I" in fields:
                nodes.append(int(fields["I"]))
                frames.append(round(float(fields["t"]) / frame_step))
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
                if len(arcs) == BLOCK_ARCS:
                    packed, arcs = _pack(packed, arcs), []
            else:
                header.update(fields)
                check_size(int(fields.get("L", 0)))
        links, order = np.frombuffer(_pack(packed, arcs), LATTICE_ARC), np.argsort(nodes)
        if (int(header["N"]), int(header["L"])) != (len(frames), len(links)):
            raise ValueError("it is truncated, or N= and L= miscount its nodes and links")
        if (np.take(nodes, order) != np.arange(len(nodes))).any():
            raise ValueError("its nodes are not numbered from 0")
        return Tables(np.take(frames, order), links, Symbols(*map(tuple, (phones, words, tags))), frame_step)
    except KeyError as missing:
        raise LatticeError(f"line {number}: {missing.args[0]}= is missing") from None
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise LatticeError(f"line {number}: damaged SLF ({str(error)[:100]})") from None


def _pack(packed: bytearray, arcs: list[tuple]) -> bytearray:
    packed += np.array(arcs, LATTICE_ARC).tobytes()
    check_size(len(packed) // LATTICE_ARC.itemsize)
    return packed


def _quote(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    escaped = re.sub(r'["\\]', r"\\\g<0>", text)
    return '"' + re.sub(r"[\0-\37]", lambda control: f"\\{ord(control[0]):03o}", escaped) + '"'


def _unquote(value: str) -> str:
    if not value.startswith('"'):
        return value
    return re.sub(r"\\(?:([0-7]{3})|(.))", lambda found: found[2] or chr(int(found[1], 8)), value[1:-1])
