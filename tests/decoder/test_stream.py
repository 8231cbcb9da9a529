import numpy as np
import pytest
import soxr

from ebs_decoder import Decoder, Grammar

RATE = 16000


def live(clip, names, gap=0.6):
    samples = np.concatenate([np.pad(clip(name), (0, round(gap * RATE))) for name in names])
    return samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))


def listen(decoder, samples, rate, size):
    """Each final result, with the audio time at which it came."""
    stream, heard = decoder.stream(rate), []
    for start in range(0, len(samples), size):
        heard += [(result, (start + size) / rate) for result in stream.feed(samples[start : start + size])]
    return heard + [(result, None) for result in stream.finish()]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_finals_are_prompt_and_do_not_depend_on_chunk_size(decoder, clip, rate):
    names = ["seven", "two", "banana", "eight", "six"]
    samples = soxr.resample(live(clip, names), RATE, rate)
    heard = listen(decoder, samples, rate, rate // 100)
    assert [result.text for result, _ in heard] == [None if name == "banana" else name for name in names]
    assert all(time - result.hypotheses[0].words[-1].end <= 0.5 for result, time in heard if result.text)
    for size in (37, 4096, len(samples)):
        assert [result for result, _ in listen(decoder, samples, rate, size)] == [
            result for result, _ in heard
        ]


def test_a_stream_gives_the_words_and_times_of_the_file(clip):
    decoder, samples = Decoder("digit-string"), live(clip, ["digit-string", "three", "digit-string"], gap=2)
    streamed = [
        word for result, _ in listen(decoder, samples, RATE, 999) for word in result.hypotheses[0].words
    ]
    assert [word[:3] for word in streamed] == [
        word[:3] for word in decoder.decode(samples, RATE).hypotheses[0].words
    ]


def test_partial_results_grow_and_finish_flushes(clip):
    stream, samples, partials = Decoder("digit-string").stream(RATE), clip("digit-string"), []
    for chunk in np.array_split(samples, 20):
        assert stream.feed(chunk) == []
        partials.append(stream.partial)
    assert partials[0] == ""
    assert "four one" in partials
    assert [result.text for result in stream.finish()] == ["four one five nine two"]
    assert (stream.partial, stream.finish()) == ("", [])


def test_a_pause_inside_a_phrase_does_not_end_it(clip):
    decoder = Decoder(Grammar.from_words(["three four", "one two"]))
    heard = listen(decoder, live(clip, ["three", "four"], gap=0.5), RATE, 1600)
    assert [result.text for result, _ in heard] == ["three four"]


def test_noise_alone_gives_nothing(decoder):
    assert listen(decoder, np.random.default_rng(0).normal(0, 0.05, 5 * RATE), RATE, 1600) == []
