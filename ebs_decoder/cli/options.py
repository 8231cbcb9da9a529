"""The options that several commands share, and the grammar and decoder that they describe."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..errors import OptionError
from .startup import end_loading

if TYPE_CHECKING:
    from ..acoustic.model import Model
    from ..decoding.decoder import Decoder
    from ..grammar import Grammar


class Format(StrEnum):
    text = "text"
    json = "json"
    ctm = "ctm"
    textgrid = "textgrid"


class Report(StrEnum):
    text = "text"
    json = "json"


class LatticeFormat(StrEnum):
    slf = "slf"
    fst = "fst"
    dot = "dot"


class Tier(StrEnum):
    words = "words"
    phones = "phones"
    classes = "classes"


def _choice(*names: str, help: str) -> Any:
    return Option(*names, help=help, case_sensitive=False)


GRAMMAR_HELP = (
    "digits, digit-string, digit-classes, yes-no, commands, "
    "or a .txt, .dict, .gram, .fsg, .fst or .ebsg file."
)
FORMAT_HELP = "By default text, or what --output ends in."

Recording = Annotated[str, Argument(metavar="AUDIO", help="A recording, or - for standard input.")]
Recordings = Annotated[
    list[str],
    Argument(
        metavar="AUDIO", help="Files, folders, manifests, Kaldi wav.scp files, or - for standard input."
    ),
]
Channel = Annotated[int | None, Option(metavar="N", min=0, help="Use one channel, from 0, and not the mix.")]

GrammarName = Annotated[str | None, Option("--grammar", "-g", metavar="NAME|FILE", help=GRAMMAR_HELP)]
Words = Annotated[
    list[str] | None, Option("--words", "-w", metavar="A,B", help="Words or phrases, in place of a grammar.")
]
Lexicon = Annotated[
    Path | None, Option(metavar="FILE", help="Pronunciations that add to or override CMUdict's.")
]
Rule = Annotated[str | None, Option(metavar="NAME", help="One JSGF rule, in place of all the public ones.")]
Level = Annotated[Tier | None, _choice(help="What an FST's input labels are, where that is ambiguous.")]

ModelName = Annotated[
    str, Option("--model", "-m", metavar="NAME|FILE", help="default, paper or an .ebsm file.")
]
ClipMargins = Annotated[
    bool, Option("--clip", help="Clip SVM margins as the papers do, instead of calibrating them.")
]
NBest = Annotated[int, Option("--n-best", "-n", metavar="N", help="How many alternatives to list.")]
Threshold = Annotated[
    float | None, Option(metavar="P", help="The confidence below which nothing matches; 0 forces a choice.")
]
Beam = Annotated[float | None, Option(metavar="X", help="How far behind the best a search state survives.")]
MaxActive = Annotated[int | None, Option(metavar="N", help="How many search states survive each frame.")]
LatticeBeam = Annotated[
    float | None, Option(metavar="X", help="How far behind the best a lattice path may be.")
]
WordPenalty = Annotated[float | None, Option(metavar="X", help="The cost of each word; more inserts fewer.")]

OutputFormat = Annotated[Format | None, _choice("--format", "-f", help=FORMAT_HELP)]
ReportFormat = Annotated[Report, _choice("--format", "-f", help="For people or for programs.")]
CtmTier = Annotated[Tier | None, _choice("--tier", help="What a CTM lists.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to the screen.")
]
OutputDir = Annotated[Path | None, Option(metavar="DIR", help="Write one file a recording here.")]
LatticeDir = Annotated[Path | None, Option(metavar="DIR", help="Write one lattice a recording here.")]
LatticeKind = Annotated[LatticeFormat | None, _choice(help="HTK SLF (the default), OpenFst or Graphviz.")]

Jobs = Annotated[int, Option("--jobs", "-j", metavar="N", help="Worker processes; 0 is one a core.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
]


def load_grammar(
    name: str | None, words: list[str] | None, lexicon: Path | None, rule: str | None, level: Tier | None
) -> "Grammar | None":
    """None where neither a grammar nor words are given."""
    if name is not None and words:
        raise OptionError("give either a grammar or --words, not both")
    if name is None and (rule or level):
        raise OptionError("--rule and --level need a grammar file")
    from ..grammar import Grammar

    if words:
        return Grammar.from_words(",".join(words), lexicon=lexicon)
    kind: Any = level and level.value
    return None if name is None else Grammar.load(name, lexicon=lexicon, rule=rule, level=kind)


def load_model(name: str, clip: bool = False) -> "Model":
    from ..acoustic.model import Model

    end_loading()
    model = Model.load(name)
    return replace(model, clip=True) if clip else model


def given(**settings: Any) -> dict[str, Any]:
    """The settings that were not left to their defaults."""
    return {name: value for name, value in settings.items() if value is not None}


def load_decoder(grammar: "Grammar | None", model: str, clip: bool, **settings: Any) -> "Decoder":
    from ..decoding.decoder import Decoder

    return Decoder(grammar or "digits", load_model(model, clip), **given(**settings))


def cluster(scheduler: str | None, jobs: int) -> AbstractContextManager[Any]:
    if scheduler is None:
        return nullcontext()
    if jobs != 1:
        raise OptionError("give either --jobs or --scheduler; a cluster has its own workers")
    from ..batch.cluster import connect

    return connect(scheduler)
