"""Each message that Vosk's clients send, spelled as they spell it, and the fields that we add."""

import json

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosedOK

from ebs_decoder import Decoder

NUMBER = "four one five nine two"


def test_vosks_own_client(client, pcm):
    client.socket.send('{ "config" : { "sample_rate" : 16000 } }')
    replies = client.say(pcm("digit-string", rate=16000), 6400)
    assert replies[0]["partial"] == ""
    assert any(reply["partial"].startswith("four one") for reply in replies)
    final = client.ask('{"eof" : 1}')
    assert (final["text"], final["status"]) == (NUMBER, "ok")
    assert [sorted(word) for word in final["result"]] == 5 * [["conf", "end", "start", "word"]]
    with pytest.raises(ConnectionClosedOK):
        client.reply()


def test_a_phrase_list_allows_its_words_in_any_order(client, pcm):
    client.configure(
        phrase_list=["oh one two three four five six seven eight nine zero"], sample_rate=16000.0, words=0
    )
    [final] = client.finals(pcm("digit-string", rate=16000))
    assert (final["text"], "result" in final) == (NUMBER, False)


def test_a_phrase_list_is_read_as_any_word_list_is(client, pcm):
    client.configure(phrase_list=["Yes!", "", "Smith, John", "$3 million", "4 1 5"])
    assert [text.lower() for text in client.texts(pcm("yes"))] == ["yes"]
    assert client.ask('{"config": {"phrase_list": ["\\u65e5"]}}')["error"].startswith("phrase_list: ")


def test_unk_in_a_phrase_list_stands_for_other_speech(client, pcm):
    client.configure(phrase_list=["yes", "no", "[unk]"])
    assert client.texts(pcm("yes", 1.5, "sentence")) == ["yes", "[unk]"]


def test_asterisk(server, pcm):
    """It asks for a subprotocol, states no rate, and keeps one connection for all of a call's prompts."""
    with server.clients:
        client = server.connect("/", subprotocols=["ws"])
        assert client.socket.subprotocol == "ws"
        assert [reply["text"] for reply in client.say(pcm("digit-string", 1.6)) if "text" in reply] == [
            NUMBER
        ]
        client.socket.send('{"config":{"phrase_list": ["yes", "no"], "sample_rate":8000,"words": 0}}')
        assert [reply["text"] for reply in client.say(pcm("yes", 1.6)) if "text" in reply] == ["yes"]


@pytest.mark.parametrize("eof", ['{"eof" : 1}', '{"eof": 1}', '{"eof":1}', '{"eof": true}'])
def test_eof_with_no_audio(client, eof):
    assert client.ask(eof) == {"text": "", "status": "no_speech"}


def test_freeswitch_finds_the_final_by_searching_its_text(client, pcm):
    """It passes over a reply that holds "", and takes one that holds "partial" for a partial result."""
    client.configure(grammar=r'public <partial> = yes {out.a=""; out.b="partial"};')
    audio, raw = pcm("yes", 1), []
    for start in range(0, len(audio), 3200):
        client.socket.send(audio[start : start + 3200])
        raw.append(client.socket.recv(60))
    [final] = [reply for reply in raw if '""' not in reply and '"partial"' not in reply]
    assert json.loads(final)["value"] == {"a": None, "b": "partial"}


def test_other_speech_gives_no_words_but_a_status_and_times(client, pcm):
    client.configure(grammar="yes-no")
    [final] = [reply for reply in client.say(pcm(1, "sentence", 2.5)) if "text" in reply]
    assert (final["text"], final["status"], "result" in final) == ("", "no_match", False)
    assert 1 <= final["start"] < 1.5 < 3 < final["end"]


def test_reset_ends_the_utterance_and_the_clock_runs_on(client, pcm):
    audio = pcm("seven")
    [first], [second] = client.finals(audio), client.finals(audio)
    assert second["result"][0]["start"] - first["result"][0]["start"] == pytest.approx(
        len(audio) / 16000, abs=1e-3
    )


def test_alternatives(client, pcm):
    client.configure(max_alternatives="3", words=True)
    [final] = client.finals(pcm("digit-string"))
    texts = [each["text"] for each in final["alternatives"]]
    assert (texts[0], len(set(texts))) == (NUMBER, 3)
    assert all(each["result"] and 0 <= each["confidence"] <= 1 for each in final["alternatives"])
    assert client.ask('{"eof" : 1}')["alternatives"] == [{"confidence": 0, "text": ""}]


@pytest.mark.parametrize("size", [320, 1001, 10**6])
def test_words_and_times_are_those_of_a_stream_however_the_audio_is_cut(client, pcm, size):
    audio = pcm("seven", 1.5, "digit-string", 1.5, "two")
    results = Decoder("digit-string").stream(8000).listen([np.frombuffer(audio, "<i2")])
    expected = [
        (*word[:3], round(word.confidence, 6)) for each in results for word in each.hypotheses[0].words
    ]
    words = [word for final in client.finals(audio, size) for word in final["result"]]
    assert [(word["word"], word["start"], word["end"], word["conf"]) for word in words] == expected
    assert len(expected) == 7


def test_one_message_gets_one_reply_however_many_utterances_it_ends(client, pcm):
    reply = client.ask(pcm("seven", 1.5, "five", 2))
    assert (reply["text"], [each["text"] for each in reply["utterances"]]) == (
        "seven five",
        ["seven", "five"],
    )
    assert client.ask(b"") == {"partial": ""}


def test_a_change_of_rate_keeps_what_was_said(client, pcm):
    client.say(pcm("seven"))
    client.configure(sample_rate=16000)
    assert client.texts(pcm("two", rate=16000)) == ["seven", "two"]


@pytest.mark.parametrize(
    ("grammar", "said", "value"),
    [
        ("answers", "yes", "yes"),
        (["yes", "maybe"], "yes", "yes"),
        ("builtin:digits?length=5", "digit-string", "41592"),
        ("#JSGF V1.0; grammar a; public <a> = yes {y} | no {n};", "yes", "y"),
    ],
)
def test_named_and_inline_grammars(client, pcm, grammar, said, value):
    client.configure(grammar=grammar)
    [final] = client.finals(pcm(said))
    assert (final["value"], type(final["slots"])) == (value, dict)


def test_speech_start_and_timeout(client, pcm):
    client.configure(timeout=1)
    replies = client.say(pcm(1.3, "digit-string"))
    assert [reply["speech_start"] for reply in replies if "speech_start" in reply] == [
        pytest.approx(1.5, abs=0.2)
    ]
    assert [reply for reply in replies if "text" in reply] == [
        {"text": "", "status": "no_speech", "start": 0, "end": 1}
    ]


def test_unknown_fields_and_an_empty_list_change_nothing(client, pcm):
    client.configure(model="/no/such/folder", phrase_list=[], call_uuid="a")
    assert client.texts(pcm("seven")) == ["seven"]


def test_spotting(client, pcm):
    client.configure(grammar=["stone bridge"], spot=True, sample_rate=16000)
    [final] = client.finals(pcm("sentence", "seven", rate=16000))
    assert [word["word"] for word in final["result"]] == ["stone", "bridge"]
