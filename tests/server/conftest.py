import asyncio
import json
import threading
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
import soxr

pytest.importorskip("websockets")
from websockets.sync.client import connect

from ebs_decoder import Decoder, Grammar
from ebs_decoder.server import Server


class Client:
    def __init__(self, socket):
        self.socket = socket

    def configure(self, **config):
        self.socket.send(json.dumps({"config": config}))

    def reply(self):
        return json.loads(self.socket.recv(60))

    def ask(self, message):
        self.socket.send(message)
        return self.reply()

    def say(self, audio, size=3200):
        return [self.ask(audio[start : start + size]) for start in range(0, len(audio), size)]

    def finals(self, audio, size=3200):
        """The replies that hold words, up to and with that to a reset."""
        return [each for each in [*self.say(audio, size), self.ask('{"reset" : 1}')] if each.get("text")]

    def texts(self, audio, size=3200):
        return [each["text"] for each in self.finals(audio, size)]


class Running:
    def __init__(self, port):
        self.port, self.clients = port, ExitStack()

    def connect(self, path="", **options):
        return Client(self.clients.enter_context(connect(f"ws://127.0.0.1:{self.port}{path}", **options)))


@contextmanager
def running(**options):
    """A server in a thread, on a free port of loopback."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    server = Server(Decoder("digit-string"), port=0, **options)
    asyncio.run_coroutine_threadsafe(server.__aenter__(), loop).result()
    served = Running(server.addresses[0][1])
    try:
        with served.clients:
            yield served
    finally:
        asyncio.run_coroutine_threadsafe(server.__aexit__(), loop).result(30)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@pytest.fixture(scope="session", autouse=True)
def no_proxy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        yield


@pytest.fixture(scope="session")
def server():
    with running(named={"answers": Grammar.from_words(["yes", "maybe"])}) as served:
        yield served


@pytest.fixture
def client(server):
    with server.clients:
        yield server.connect()


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(running(**options))


@pytest.fixture(scope="session")
def pcm(clip):
    """Examples, and pauses in seconds, as 16-bit samples."""

    def make(*parts, rate=8000):
        samples = np.concatenate(
            [clip(p) if isinstance(p, str) else np.zeros(round(16000 * p)) for p in parts]
        )
        samples = soxr.resample(samples, 16000, rate) * 30000
        return (samples + np.random.default_rng(0).normal(0, 8, len(samples))).astype("<i2").tobytes()

    return make
