import json
import signal
import socket

import numpy as np
import pytest

pytest.importorskip("websockets")
from websockets.exceptions import ConnectionClosedOK
from websockets.sync.client import connect


def test_sigterm_sends_each_open_stream_its_final_result(start, clip, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    (tmp_path / "pin.gram").write_text("public <pin> = (two | seven)+;")
    process = start("serve", "--port", 0, "--rate", 16000, "--offer", "pin.gram", env={"EBS_TOKEN": "t"})
    address = next(line.decode().split()[-1] for line in process.stderr if b"listening" in line)
    assert address.startswith("ws://127.0.0.1:")
    with connect(f"{address}/?token=t") as first, connect(f"{address}/?token=t") as second:
        calls = {"two": first, "seven": second}
        for word, call in calls.items():
            call.send('{"config": {"grammar": "pin"}}')
            call.send((clip(word) * 32767).astype(np.int16).tobytes())
            assert "partial" in json.loads(call.recv(60))
        process.send_signal(signal.SIGTERM)
        for word, call in calls.items():
            assert json.loads(call.recv(60))["text"] == word
            with pytest.raises(ConnectionClosedOK, match="stopping"):
                call.recv(60)
    assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_what_keeps_it_from_starting_is_named(ebs):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for options, cause in (
            ((), "in use"),
            (("--allow-origin", "example.org"), "scheme"),
            (("--token", ""), "empty"),
            (("--max-connections", 0), "connections"),
            (("--rate", 8), "rate"),
        ):
            code, _, err = ebs("serve", "--port", port, *options)
            assert (code > 0, err.count("\n"), cause in err) == (True, 1, True)
