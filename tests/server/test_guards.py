"""Who is refused, the limits, and clients that misbehave."""

import http.client
import json
import socket
import time

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from ebs_decoder import Grammar
from ebs_decoder.server import Access, Limits


def status_of(server, path="", **options):
    try:
        server.connect(path, **options).socket.close()
    except InvalidStatus as refusal:
        return refusal.response.status_code
    return 101


def health(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request("GET", "/health")
    with connection.getresponse() as response:
        assert (response.status, response.headers["Content-Type"]) == (200, "application/json")
        return json.load(response)


def wait_for_connections(server, count):
    for _ in range(600):
        if health(server)["connections"] == count:
            return
        time.sleep(0.05)
    raise AssertionError(health(server))


def closing(client):
    with pytest.raises(ConnectionClosed) as closed:
        client.reply()
    return closed.value.rcvd


def refusal_of(server, **config):
    client = server.connect()
    client.configure(**config)
    message = client.reply()["error"]
    assert closing(client).code == 1008
    return message


def test_web_pages_need_to_be_allowed(serve):
    server = serve(access=Access(origins=("https://Ours.example/",)))
    own = f"http://127.0.0.1:{server.port}"  # which the websocket-client library sends
    for origin in (None, own, "https://ours.example"):
        assert status_of(server, origin=origin) == 101
    for origin in ("https://other.example", "http://ours.example", "null", "http://127.0.0.1:1", "http://["):
        assert status_of(server, origin=origin) == 403


def test_a_page_whose_domain_points_at_the_server_is_refused(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request(
        "GET", "/", headers={"Host": "other.example:2700", "Origin": "http://other.example:2700"}
    )
    with connection.getresponse() as response:
        assert response.status == 403


def test_a_token(serve):
    server = serve(access=Access(token="a+b/c="))
    assert [status_of(server, path) for path in ("", "/?token=", "/?token=a", "/?token=%ff%C3%A9")] == 4 * [
        401
    ]
    assert [status_of(server, path) for path in ("/?token=a+b/c=", "/asr?x=1&token=a%2Bb%2Fc%3D")] == 2 * [
        101
    ]
    assert status_of(server, additional_headers={"Authorization": "Bearer a+b/c="}) == 101
    assert health(server)["status"] == "ok"


def test_no_client_can_name_a_file(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.txt").write_text("yes\n")
    (tmp_path / "secret.gram").write_text("#JSGF V1.0; grammar secret; public <a> = yes;")
    rules = (tmp_path / "secret.gram").as_uri()
    for grammar in (
        "secret.txt",
        str(tmp_path / "secret.gram"),
        f"builtin:../../../../../../../..{tmp_path}/secret",
        "#JSGF V1.0; grammar b; import <secret.a>; public <b> = <a>;",
        f"#ABNF 1.0; root $b; $b = $<{rules}#a>;",
        f'<grammar root="b"><rule id="b"><ruleref uri="{rules}#a"/></rule></grammar>',
        f'<!DOCTYPE g [<!ENTITY e SYSTEM "{(tmp_path / "secret.txt").as_uri()}">]>'
        '<grammar root="b"><rule id="b">&e;</rule></grammar>',
    ):
        assert refusal_of(server, grammar=grammar)


def test_a_refusal_names_its_cause_and_keeps_what_was_said(client, pcm):
    client.say(pcm("seven"))
    reply = client.ask('{"config": {"grammar": "answer"}}')
    assert (reply["text"], "answers, " in reply["error"]) == ("seven", True)
    assert closing(client).reason.startswith("no grammar is named 'answer'")


def test_a_grammar_that_cannot_be_spotted_is_refused(server):
    assert "nothing to spot" in refusal_of(server, grammar=["[unk]"], spot=True)


def test_limits_on_connections_and_messages(serve):
    server = serve(limits=Limits(connections=2, message_bytes=5000))
    first, second = server.connect(), server.connect()
    assert status_of(server) == 503
    first.socket.send(bytes(5002))
    assert closing(first).code == 1009
    assert second.ask(bytes(5000)) == {"partial": ""}
    wait_for_connections(server, 1)
    assert status_of(server) == 101


def test_an_idle_client_gets_its_result_and_the_reason(serve, pcm):
    client = serve(limits=Limits(idle_seconds=1)).connect()
    assert "partial" in client.ask(pcm("seven"))
    assert client.reply()["text"] == "seven"
    assert "idle" in closing(client).reason


def test_limits_on_grammars_and_their_cache(serve, pcm):
    server = serve(limits=Limits(grammar_characters=100, grammar_arcs=300, cached_grammars=2))
    assert "100" in refusal_of(server, phrase_list=30 * ["yes"])
    assert "300" in refusal_of(server, grammar="builtin:digits?length=20")
    client = server.connect()
    for word in ("yes", "no", "seven", "yes"):
        client.configure(grammar=[word, "banana"])
        assert client.texts(pcm(word)) == [word]
    assert health(server)["grammars"] == 2


def test_a_limit_on_all_grammars_in_use(serve, pcm):
    server = serve(limits=Limits(arcs_in_use=Grammar.from_words(["yes"]).size.arcs + 1))
    client = server.connect()
    client.configure(grammar=["yes"])
    assert client.texts(pcm("yes")) == ["yes"]
    assert "try again" in refusal_of(server, grammar=["no"])


def test_a_compile_that_overruns_is_stopped_while_other_calls_go_on(serve, pcm):
    server = serve(limits=Limits(compile_seconds=0.001))
    slow = server.connect()
    slow.configure(grammar="public <a> = " + 2000 * "[one | two | three] " + ";")
    assert server.connect().texts(pcm("seven")) == ["seven"]
    assert "0.001 s" in slow.reply()["error"]


def test_vanished_and_broken_clients_harm_no_other(serve, pcm):
    server = serve()
    good, audio = server.connect(), pcm("digit-string")
    good.say(audio[:16000])
    for last_words in (b"", b"\xff\xff\xff\xff", b"\x82\xfe\x10"):  # nothing; no frame; half of one
        bad = server.connect()
        bad.socket.send(audio)
        bad.socket.socket.sendall(last_words)
        bad.socket.socket.shutdown(socket.SHUT_RDWR)
    with socket.create_connection(("127.0.0.1", server.port)) as stranger:
        stranger.sendall(b"\x16\x03\x01 not HTTP\r\n\r\n")
    assert good.texts(audio[16000:]) == ["four one five nine two"]
    wait_for_connections(server, 1)


def test_a_client_that_never_reads_is_dropped(serve, pcm):
    server = serve(limits=Limits(idle_seconds=1))
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", server.port))
        deaf.sendall(
            b"GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
        )
        assert b"101" in deaf.recv(1024)
        deaf.sendall(5000 * b"\x82\x80\0\0\0\0")  # empty messages, each of which earns a reply
        assert server.connect().texts(pcm("seven")) == ["seven"]
        wait_for_connections(server, 0)
