"""Spectrogram, posteriors, segmentations, landmarks and N-best list on one time axis."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ._base.files import StrPath, atomic_path
from .audio import SAMPLE_RATE, Audio, AudioSource, load_audio
from .decoding.alignment import Text
from .decoding.decoder import Decoder
from .errors import AudioError, OptionError
from .formats.tiers import mismatches, tier_name
from .phonetics import CLASSES, GARBAGE, GARBAGE_WORD
from .results import Alignment, AlignResult, DecodeResult, Hypothesis, Segment
from .results.landmarks import Landmark

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle
except ImportError:
    raise OptionError("plotting needs matplotlib: pip install matplotlib") from None

MAX_SECONDS = 20.0
MAX_HYPOTHESES = 20
PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = dict(zip(CLASSES, ("#999999", "#E69F00", "#009E73", "#CC79A7", "#56B4E9"), strict=True))
_NAMES = dict(zip(CLASSES, ("silence", "vowel", "sonorant cons.", "stop burst", "fricative"), strict=True))
_FILLER_COLOUR, _UNSPOKEN_COLOUR = "#F3C6A8", "#0072B2"
_FILLERS = {GARBAGE: "other sound", GARBAGE_WORD: GARBAGE_WORD}
#: Each kind's legend entry, class, marker and row.
_MARKS = {
    "burst": ("burst", "ST", "*", 1),
    "fricative_onset": ("fricative onset, offset", "Fr", ">", 0),
    "fricative_offset": (None, "Fr", "<", 0),
    "sonorant_consonant_onset": ("sonorant cons. onset, offset", "SC", ">", 2),
    "sonorant_consonant_offset": (None, "SC", "<", 2),
    "syllabic_dip": ("syllabic dip", "SC", "v", 3),
    "vowel_onset": ("vowel onset", "V", ">", 4),
    "syllabic_peak": ("syllabic peak", "V", "^", 5),
}
_WINDOW, _HOP, _FFT = 96, 24, 256  # 6 ms windows: wide-band, so that formants and bursts show
_RANGE_DB = 60
_LEFT, _RIGHT, _TOP, _BOTTOM, _GAP, _ROW = 1.45, 1.75, 0.5, 0.95, 0.14, 0.27  # inches
_FONT = 9


def plot(
    decoder: Decoder,
    audio: AudioSource,
    sample_rate: int | None = None,
    *,
    n_best: int = 5,
    start: float = 0.0,
    end: float | None = None,
    channel: int | None = None,
    name: str | None = None,
    transcript: Text | None = None,
    stress: bool = False,
) -> Figure:
    """Decode from ``start`` to ``end``, at most ``MAX_SECONDS``, and draw that on the audio's clock.

    A ``transcript`` is aligned in place of the decoding. It is that of the whole recording.
    """
    if not 1 <= n_best <= MAX_HYPOTHESES:
        raise OptionError(f"a plot lists 1 to {MAX_HYPOTHESES} hypotheses, not {n_best}")
    whole = load_audio(audio, sample_rate, channel=channel)
    clip = _excerpt(whole, start, end)
    free = decoder.segment(clip).segmentations
    if not free:
        raise AudioError(f"{clip.duration:.3f} s of audio is too short to plot")
    if transcript is None:
        result, clock = decoder.decode(clip, n_best=n_best), start
    else:
        result, clock = decoder.align(whole, transcript, stress=stress), 0.0
    shown = result.hypotheses if isinstance(result, AlignResult) else result.hypotheses[:1]
    rows: list[tuple[str, Sequence[Segment], float, str | None]] = [
        ("unconstrained", free[0].segments, start, None)
    ]
    for each in shown:
        rows.append((tier_name(each, "constrained"), each.segments, clock, None))
        rows.append((tier_name(each, "phones"), each.phones, clock, "#F4F4F4"))
    rows = [row for row in rows if row[1]]
    heights = [2.0, 1.75, _ROW * len(rows), 0.8, _ROW * max(len(result.hypotheses), 1)]
    figure, (sound, classes, tiers, marks, ranking) = _canvas(heights, start, clip.duration)
    _spectrogram(sound, clip, start)
    posteriors = decoder.posteriors(clip)
    _posteriors(classes, posteriors.values, posteriors.frame_step, start)
    _rows(tiers, [row[0] for row in rows])
    for place, (_, segments, offset, colour) in enumerate(rows):
        _boxes(tiers, place, segments, offset, colour)
    followed, offset = (shown, clock) if result.status == "ok" else (free[:1], start)
    _landmarks(marks, [mark for path in followed for mark in path.landmarks], offset)
    figure.legend(
        loc="lower center", borderaxespad=1, ncols=6, frameon=False, fontsize=_FONT - 1, handletextpad=0.1
    )
    changes = [offset + segment.start for path in followed for segment in path.segments[1:]]
    for time in [time for time in changes if start < time < start + clip.duration]:
        sound.axvline(time, color="#D55E00", linewidth=0.6, alpha=0.8)
    _ranking(ranking, result.hypotheses, clock)
    sound.set_title(
        _title(name, result, sound.get_xlim(), clock), loc="left", fontsize=_FONT + 3, parse_math=False
    )
    return figure


def save_figure(figure: Figure, path: StrPath) -> None:
    """In the format that the suffix names."""
    suffix = check_picture_name(path)
    with atomic_path(path) as temporary:
        figure.savefig(temporary, format=suffix[1:])


def check_picture_name(path: StrPath) -> str:
    """Returns its suffix."""
    if (suffix := Path(path).suffix.lower()) not in PICTURE_SUFFIXES:
        raise OptionError(f"{path}: a picture's name ends in one of {', '.join(PICTURE_SUFFIXES)}")
    return suffix


def _excerpt(audio: Audio, start: float, end: float | None) -> Audio:
    stop = audio.duration if end is None else min(end, audio.duration)
    if not 0 <= start < stop:
        raise OptionError(f"nothing to plot from {start:g} to {stop:g} s of a {audio.duration:g} s recording")
    if stop - start > MAX_SECONDS + 1e-6:
        raise OptionError(
            f"a plot holds at most {MAX_SECONDS:g} s, not {stop - start:.1f}; "
            "choose a part with --start and --end"
        )
    samples = audio.samples[round(start * SAMPLE_RATE) : round(stop * SAMPLE_RATE)]
    return Audio(samples, stop - start, audio.sample_rate)


def _canvas(heights: list[float], start: float, duration: float) -> tuple[Figure, list[Axes]]:
    """Laid out in inches, so that rows keep their height and labels their room whatever is drawn."""
    inner = float(np.clip(3.5 * duration, 7.5, 45))
    width, height = _LEFT + inner + _RIGHT, _TOP + sum(heights) + _GAP * (len(heights) - 1) + _BOTTOM
    figure = Figure((width, height), dpi=130)
    panels: list[Axes] = []
    top = height - _TOP
    for size in heights:
        box = (_LEFT / width, (top - size) / height, inner / width, size / height)
        panel = figure.add_axes(box, sharex=panels[0] if panels else None)
        panel.tick_params(labelsize=_FONT, labelbottom=False, bottom=False, left=False)
        panel.spines[:].set_color("#BBBBBB")
        panels.append(panel)
        top -= size + _GAP
    panels[-1].set_xlim(start, start + duration)
    panels[-1].tick_params(labelbottom=True, bottom=True)
    panels[-1].ticklabel_format(axis="x", useOffset=False)
    panels[-1].set_xlabel("time (s)", fontsize=_FONT)
    return figure, panels


def _spectrogram(panel: Axes, clip: Audio, start: float) -> None:
    emphasised = np.append(0, clip.samples[1:] - 0.97 * clip.samples[:-1])
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(emphasised, _WINDOW // 2), _WINDOW)[::_HOP]
    level = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(_WINDOW), _FFT)) + 1e-9)
    top = max(level.max(), -80.0)  # digital silence stays white
    extent = (start, start + len(frames) * _HOP / SAMPLE_RATE, 0, SAMPLE_RATE / 2000)
    panel.imshow(
        level.T, "Greys", aspect="auto", origin="lower", extent=extent, vmin=top - _RANGE_DB, vmax=top
    )
    panel.set_xlim(start, start + clip.duration)
    panel.set_ylim(0, min(clip.sample_rate, SAMPLE_RATE) / 2000)
    panel.set_ylabel("frequency (kHz)", fontsize=_FONT)


def _posteriors(panel: Axes, values: np.ndarray, step: float, start: float) -> None:
    times = start + (np.arange(len(values)) + 0.5) * step
    _rows(panel, list(CLASSES))
    panel.set_ylabel("class posteriors, 0 to 1", fontsize=_FONT)
    for row, label in enumerate(CLASSES):
        floor = row + 0.5
        panel.fill_between(times, floor, floor - 0.88 * values[:, row], color=_COLOURS[label], linewidth=0.8)
        _note(panel, row, _NAMES[label])


def _rows(panel: Axes, labels: list[str]) -> None:
    panel.set_yticks(range(len(labels)), labels, parse_math=False)
    panel.set_ylim(len(labels) - 0.5, -0.5)


def _note(panel: Axes, row: float, text: str) -> None:
    panel.annotate(
        text, (1, row), (6, 0), xycoords=("axes fraction", "data"), textcoords="offset points",
        va="center", fontsize=_FONT - 1, color="#444444",
    )  # fmt: skip


def _boxes(panel: Axes, row: int, segments: Iterable[Segment], start: float, colour: str | None) -> None:
    left, right = panel.get_xlim()
    points_a_second = panel.bbox.width * 72 / panel.figure.dpi / (right - left)
    for label, first, last in segments:
        begin, end = max(start + first, left), min(start + last, right)
        if begin >= end:
            continue
        face = (_COLOURS[label], 0.6) if colour is None else colour
        box = Rectangle((begin, row - 0.5), end - begin, 1, fc=face, ec="#555555", lw=0.5)
        if label in _FILLERS:
            box.set(facecolor=_FILLER_COLOUR, gid="filler")
            label = _FILLERS[label]
        panel.add_patch(box)
        room, needed = (end - begin) * points_a_second, 0.72 * len(label)
        upright = room < 6.5 * needed and len(label) <= 3
        size = min(_FONT, room / (1 if upright else needed))
        if size >= 4:  # any smaller could not be read
            panel.text(
                (begin + end) / 2, row, label, ha="center",
                va="center" if upright else "center_baseline", fontsize=size, rotation=90 * upright,
                parse_math=False,
            )  # fmt: skip


def _landmarks(panel: Axes, landmarks: Sequence[Landmark], start: float) -> None:
    left, right = panel.get_xlim()
    landmarks = [mark for mark in landmarks if left <= start + mark.time <= right]
    for kind, (legend, label, marker, row) in _MARKS.items():
        times = [start + mark.time for mark in landmarks if mark.kind == kind]
        panel.plot(
            times, [row] * len(times), marker, color=_COLOURS[label], markersize=10 if marker == "*" else 7,
            markeredgecolor="#333333", markeredgewidth=0.4, label=legend, clip_on=False,
        )  # fmt: skip
    panel.set_yticks([2.5], ["landmarks"])
    panel.set_ylim(-0.9, 5.9)


def _ranking(panel: Axes, hypotheses: Sequence[Hypothesis], start: float) -> None:
    names = [
        tier_name(entry, "words") if isinstance(entry, Alignment) else f"hypothesis {rank}"
        for rank, entry in enumerate(hypotheses, 1)
    ]
    _rows(panel, names or ["no hypotheses"])
    left, right = panel.get_xlim()
    for row, entry in enumerate(hypotheses):
        words = [Segment(word.word, word.start, word.end) for word in entry.words]
        _boxes(panel, row, [*words, *entry.fillers], start, "#F4F4F4" if row else "#FFF3C4")
        for mark in [
            mark for mark in mismatches(entry) if mark.kind == "unspoken" and left <= mark.start <= right
        ]:
            panel.plot([mark.start] * 2, [row - 0.5, row + 0.5], color=_UNSPOKEN_COLOUR, linewidth=2.5)
            panel.annotate(
                f"unspoken: {_shortened(mark.text, 40)}", (mark.start, 0), (0, -22), ha="center",
                xycoords=("data", "axes fraction"), textcoords="offset points", fontsize=_FONT - 2,
                color=_UNSPOKEN_COLOUR, parse_math=False,
            )  # fmt: skip
        _note(panel, row, f"score {entry.score:.1f}, conf. {entry.confidence:.2f}")


def _title(name: str | None, result: DecodeResult, limits: tuple[float, float], start: float) -> str:
    words = result.hypotheses[0].words if result.status == "ok" else ()
    text = " ".join(
        word.word for word in words if start + word.end > limits[0] and start + word.start < limits[1]
    )
    verdict = f'"{_shortened(text, 70)}"' if result.status == "ok" else result.status.replace("_", " ")
    return verdict if name is None else f"{name.encode(errors='replace').decode()}: {verdict}"


def _shortened(text: str, length: int) -> str:
    return text[:length] + "..." * (len(text) > length)
