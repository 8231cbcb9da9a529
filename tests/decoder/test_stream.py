import tracemalloc

import numpy as np
import pytest
import soxr

from ebs_decoder import Decoder, Endpointing, Grammar, OptionError
from ebs_decoder.decoding.utterances import Utterances
from ebs_decoder.search import Search

RATE = 16000
PROMPT = 0.35  # seconds from the last word of a complete sentence to its result


@pytest.fixture(scope="module")
def strings():
    return Decoder("digit-string")


@pytest.fixture(scope="module")
def said(clip, strings):
    """Examples cut to their speech, and pauses in seconds, over faint noise."""

    def piece(part):
        if not isinstance(part, str):
            return np.zeros(round(part * RATE))
        loud = np.flatnonzero(np.abs(samples := clip(part)) > 0.01)
        return samples[loud[0] : loud[-1]]

    def make(*parts):
        samples = np.concatenate([piece(part) for part in parts])
        return samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))

    return make


def listen(decoder, samples, size=160, rate=RATE, **options):
    """Each final result, with the audio time at which it came."""
    stream, heard = decoder.stream(rate, **options), []
    for start in range(0, len(samples), size):
        heard += [(result, (start + size) / rate) for result in stream.feed(samples[start : start + size])]
    return heard + [(result, None) for result in stream.finish()]


def texts(decoder, samples, **options):
    return [result.text for result, _ in listen(decoder, samples, 1600, **options)]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_finals_are_prompt_and_do_not_depend_on_chunk_size(decoder, said, rate):
    samples = soxr.resample(
        said(0.3, "seven", 0.5, "two", 1, "banana", 1, "eight", 0.5, "six", 1), RATE, rate
    )
    heard = listen(decoder, samples, rate // 100, rate)
    results = [result for result, _ in heard]
    assert [result.text for result in results] == ["seven", "two", None, "eight", "six"]
    assert max(time - result.end for result, time in heard if result.text) <= PROMPT
    for size in (37, 4096, len(samples)):
        assert [result for result, _ in listen(decoder, samples, size, rate)] == results


@pytest.mark.parametrize("grammar", ["commands", "digit-string"])
def test_holding_audio_back_delays_no_result(said, monkeypatch, grammar):
    samples = said(1.3, "yes", 0.3, "seven", 0.6, "no", 1.1, "sentence", 1, "two", 0.2, "six", 3)
    decoder, rules = Decoder(grammar), Endpointing(timeout=1)
    held = listen(decoder, samples, 320, endpointing=rules)
    monkeypatch.setattr(Utterances, "slack", 0)
    assert listen(decoder, samples, 320, endpointing=rules) == held
    assert len(held) > 3


def test_a_stream_gives_the_words_and_times_of_the_file(strings, said):
    samples = said(0.3, "digit-string", 2, "three", 2, "digit-string", 1)
    streamed = [word for result, _ in listen(strings, samples, 999) for word in result.hypotheses[0].words]
    whole = strings.decode(samples, RATE).hypotheses[0].words
    assert [word[:3] for word in streamed] == [word[:3] for word in whole]


def test_each_frame_is_searched_once_and_silence_never(strings, said, monkeypatch):
    counts, step = [], Search.step
    monkeypatch.setattr(Search, "step", lambda self, scores: (counts.append(len(scores)), step(self, scores)))
    stream, speech = strings.stream(RATE), said("digit-string")
    for chunk in np.array_split(said(5, "digit-string", 5), 600):
        stream.feed(chunk)
        _ = stream.partial
    assert len(speech) / 160 < sum(counts) < len(speech) / 160 + 140


def test_partial_results_grow_and_finish_flushes(strings, clip):
    stream, partials = strings.stream(RATE), []
    for chunk in np.array_split(clip("digit-string"), 20):
        assert stream.feed(chunk) == []
        partials.append(stream.partial)
    assert partials[0] == ""
    assert "four one" in partials
    assert [result.text for result in stream.finish()] == ["four one five nine two"]
    assert (stream.partial, stream.finish()) == ("", [])


def test_a_number_in_groups_comes_back_whole(strings, said):
    samples = said(0.3, "five", "six", 0.55, "six", "one", 0.55, "three", "eight", 1.5)
    assert texts(strings, samples) == ["five six six one three eight"]
    assert texts(strings, samples, endpointing=Endpointing(end_pause=0.4)) == [
        "five six",
        "six one",
        "three eight",
    ]


def test_the_pause_depends_on_what_could_follow(said):
    decoder = Decoder(Grammar.from_words(["three four", "one", "one two"]))
    heard = listen(decoder, said(0.3, "three", 1.2, "four", 1, "one", 0.5, "two", 1, "one", 2))
    assert [result.text for result, _ in heard] == ["three four", "one two", "one"]
    delays = [time - result.end for result, time in heard]
    assert max(delays[:2]) <= PROMPT < 0.8 < delays[2] < 0.7 + PROMPT


def test_an_unfinished_sentence_is_no_match_and_has_times(said):
    [(result, time)] = listen(Decoder(Grammar.from_words(["three four five"])), said(1, "three", 3))
    assert result.status == "no_match"
    assert [result.start, result.end] == pytest.approx([1, 1 + len(said("three")) / RATE], abs=0.12)
    assert (result.to_dict()["start"], time is None) == (result.start, False)


def test_a_timeout_counts_from_the_last_result(decoder, said):
    samples = said(2.5, "seven", 1.7)
    results = [result for result, _ in listen(decoder, samples, endpointing=Endpointing(timeout=1))]
    assert [result.status for result in results] == ["no_speech", "no_speech", "ok", "no_speech"]
    assert [(result.start, result.end) for result in results[:2]] == [(0, 1), (1, 2)]
    assert results[3].start >= results[2].end
    assert results[3].end - results[3].start == pytest.approx(1)
    assert list(decoder.stream(RATE, endpointing=Endpointing(timeout=1)).listen([samples])) == results


def test_a_long_utterance_is_cut_in_a_pause_and_loses_no_word(said):
    results = texts(
        Decoder("digit-string", threshold=0), said(*12 * ["seven", 0.25]), endpointing=Endpointing(longest=4)
    )
    assert len(results) > 1
    assert " ".join(results).split() == 12 * ["seven"]


def test_speech_with_no_pause_is_cut_too(strings, said):
    heard = listen(strings, said(*4 * ["sentence"]), 1600, endpointing=Endpointing(longest=2))
    assert len(heard) >= 4
    assert max(result.end - result.start for result, _ in heard) <= 2


def test_the_start_of_speech_is_announced_at_once(strings, said):
    starts, speaking = [], []
    stream = strings.stream(RATE, on_speech=starts.append)
    for chunk in said(1, "digit-string", 2)[: 4 * RATE].reshape(-1, 1600):
        stream.feed(chunk)
        speaking.append(stream.speaking)
        stream.switch(n_best=2)
    assert starts == [pytest.approx(1, abs=0.15)]
    assert 1 <= speaking.index(True) / 10 <= 1.1 + PROMPT


@pytest.mark.parametrize("size", [160, 5 * RATE])
def test_a_change_of_grammar_loses_no_audio(strings, said, size):
    samples, stream, heard = said(0.3, "yes", 0.25, "digit-string", 1), Decoder("yes-no").stream(RATE), []
    for result in stream.listen(samples[start : start + size] for start in range(0, len(samples), size)):
        heard.append(result.text)
        stream.switch(strings)
    assert heard == ["yes", "four one five nine two"]


def test_a_late_change_of_grammar_covers_the_words_already_said(said):
    samples, stream = said(0.3, "digit-string"), Decoder("yes-no").stream(RATE)
    assert stream.feed(samples[:RATE]) == []
    stream.switch("digit-string")
    assert [result.text for result in stream.listen([samples[RATE:]])] == ["four one five nine two"]


def test_commands_end_over_quieter_talk_that_never_pauses(said):
    samples = said(3, "seven", 3, "five", 3)
    samples += 0.1 * np.resize(said("sentence"), len(samples))
    heard = [(result, time) for result, time in listen(Decoder("digits"), samples, 1600) if result.text]
    assert [result.text for result, _ in heard] == ["seven", "five"]
    assert max(time - result.end for result, time in heard) < PROMPT + 0.6


def test_a_word_that_opens_more_talk_is_no_command(said):
    decoder = Decoder("yes-no")
    assert not any(texts(decoder, said("sentence", 1.2, "no", 0.4, "sentence", 1)))
    assert texts(decoder, said("sentence", 1.2, "no", 1)) == [None, "no"]


def test_spotting_does_not_depend_on_chunk_size(said):
    decoder, samples = (
        Decoder(Grammar.from_words(["stone bridge"]), threshold=0.5),
        said(0.3, *5 * ["sentence"], 0.1),
    )
    found = [result for result, _ in listen(decoder, samples, 999, spot=True)]
    assert [result.text for result in found] == 5 * ["stone bridge"]
    assert list(decoder.stream(RATE, spot=True).listen([samples])) == found


@pytest.mark.parametrize("size", [320, 10 * RATE])
def test_a_command_may_follow_a_wake_word_at_once(strings, said, size):
    samples, heard = said(0.3, "sentence", 0.1, "digit-string", 1), []
    stream = Decoder(Grammar.from_words(["stone bridge"]), threshold=0.5).stream(RATE, spot=True)
    for result in stream.listen(samples[start : start + size] for start in range(0, len(samples), size)):
        heard.append(result.text)
        stream.switch(strings, spot=False)
    assert heard == ["stone bridge", "four one five nine two"]


def test_noise_alone_gives_nothing(decoder):
    starts = []
    assert (
        listen(decoder, np.random.default_rng(0).normal(0, 0.05, 5 * RATE), 1600, on_speech=starts.append)
        == []
    )
    assert starts == []


def test_memory_does_not_grow(decoder, said):
    stream, samples, sizes = decoder.stream(RATE), said("seven", 1, "sentence", 6), []
    stream.feed(samples)
    tracemalloc.start()
    for _ in range(24):
        stream.feed(samples)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert min(sizes[-6:]) < max(sizes[:6]) + 50_000


@pytest.mark.parametrize(
    "setting",
    [{"end_pause": 0}, {"timeout": -1}, {"longest": float("nan")}, {"end_pause": None}, {"timeout": "3"}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(OptionError, match=next(iter(setting))):
        Endpointing(**setting)


def test_a_stream_keeps_its_model(decoder):
    with pytest.raises(OptionError, match="model"):
        decoder.stream(RATE).switch(Decoder("digit-classes", "paper"))
