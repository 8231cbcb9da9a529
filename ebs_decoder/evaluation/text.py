"""An evaluation for people to read."""

from ..scoring import Errors
from .records import Evaluation, Share

_MOST_CONFUSIONS = 12


def report(found: Evaluation) -> str:
    length = f"{found.duration / 60:.1f} min" if found.duration >= 120 else f"{found.duration:.1f} s"
    grammar = f", grammar of {len(found.vocabulary):,} words" if found.vocabulary else ""
    sections = [[f"{len(found.trials):,} recordings, {length}, {found.model} model{grammar}"]]
    if found.failures:
        sections[0].append(f"{len(found.failures):,} could not be read; their contents count as deleted")
    if found.unknown_words:
        unknown = ", ".join(found.unknown_words)
        sections[0].append(f"Not in the lexicon, so counted as errors (see --lexicon): {unknown}")
    if found.words.total:
        rows = _scores(found.words, found.word_interval)
        if found.sentences_right.whole < found.words.total:
            rows.append(("sentences right", _share(found.sentences_right)))
        rows += [("class string right", _share(found.class_string_right)), *_confusions(found.words)]
        sections.append(_table("Words, forced choice", rows))
    if found.vocabulary:
        sections.append(_table(f"With rejection, at threshold {found.threshold:g}", _rejection(found)))
    if found.classes.total:
        rows = _scores(found.classes, found.class_interval) + _confusions(found.classes)
        sections.append(_table("Broad classes, unconstrained", rows))
    if 1 < len(found.speakers) < len(found.trials):
        sections.append(_speakers(found))
    return "\n\n".join("\n".join(section) for section in sections) + "\n"


def _table(title: str, rows: list[tuple[str, str]]) -> list[str]:
    return [title, *(f"  {name:<26}{value}" for name, value in rows)]


def _percent(rate: float) -> str:
    return f"{'-':>6}" if rate != rate else f"{rate:6.1%}"


def _share(share: Share) -> str:
    return f"{_percent(share.rate)}  ({share.part:,} of {share.whole:,})"


def _scores(errors: Errors, interval: tuple[float, float]) -> list[tuple[str, str]]:
    counts = (
        f"of {errors.total:,}: {errors.substitutions:,} substituted, {errors.deletions:,} deleted, "
        f"{errors.insertions:,} inserted"
    )
    return [
        ("accuracy", f"{_percent(errors.accuracy)}  (95% interval {interval[0]:.1%} to {interval[1]:.1%})"),
        ("correct", f"{_percent(errors.correct)}  ({counts})"),
    ]


def _confusions(errors: Errors) -> list[tuple[str, str]]:
    return [
        (
            "" if rank else "commonest confusions",
            f"{count:6,}  {said or '(nothing)'} -> {heard or '(nothing)'}",
        )
        for rank, ((said, heard), count) in enumerate(errors.confusions.most_common(_MOST_CONFUSIONS))
    ]


def _rejection(found: Evaluation) -> list[tuple[str, str]]:
    shares = {
        "right answers rejected": found.right_rejected,
        "wrong answers rejected": found.wrong_rejected,
        "out of grammar, accepted": found.outside_accepted,
    }
    rows = [("word accuracy", _percent(found.accuracy_with_rejection))] if found.words.total else []
    return rows + [(name, _share(share)) for name, share in shares.items() if share.whole]


def _speakers(found: Evaluation) -> list[str]:
    width = max(len("Speaker"), *(len(speaker) + 2 for speaker in found.speakers))
    measures = [name for name in ("words", "classes") if getattr(found, name).total]
    lines = [f"{'Speaker':<{width}}  recordings" + "".join(f"{name:>9}" for name in measures)]
    for speaker, own in found.speakers.items():
        cells = "".join(f"{_percent(getattr(own, name).accuracy):>9}" for name in measures)
        lines.append(f"{'  ' + speaker:<{width}}  {len(own.trials):10,}{cells}")
    return lines
