"""The server: how many real-time telephone calls one core holds, and its memory over many connections.

python benchmarks/calls.py DEV_FOLDER [--calls 150,400] [--seconds 15] [--connections 10000]

It starts its own server on loopback. Where it can, it gives the server one core and the callers another.
"""

import argparse
import asyncio
import gc
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import soxr
from common import load_clips, print_table
from websockets.asyncio.client import connect

from ebs_decoder import Decoder

RATE, CHUNK_SECONDS = 8000, 0.1
CHUNK_BYTES = round(2 * RATE * CHUNK_SECONDS)
GRAMMAR, RECORDINGS = "digit-string", 20


@contextmanager
def running_server(model: str, connections: int) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "ebs_decoder", "serve", "--port", "0", "--grammar", GRAMMAR]
    command += ["--model", model, "--max-connections", str(connections)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "listening" in line)
            server, callers = psutil.Process(process.pid), psutil.Process()
            if hasattr(server, "cpu_affinity"):
                cores = callers.cpu_affinity()
                server.cpu_affinity(cores[-1:])
                callers.cpu_affinity(cores[:1])
            yield address, server
        finally:
            process.terminate()


def recordings(dev: Path, seconds: float) -> list[np.ndarray]:
    """Callers who say one digit string after another, with a second of line noise between them."""
    clips, rng, made = load_clips(dev / "digit-strings"), np.random.default_rng(0), []
    for _ in range(RECORDINGS):
        said = [
            np.pad(soxr.resample(clips[i].samples, clips[i].rate, RATE), (0, RATE))
            for i in rng.permutation(len(clips))
        ]
        samples = np.resize(np.concatenate(said), round(seconds * RATE))
        made.append((samples * 32768 + rng.normal(0, 8, len(samples))).clip(-32768, 32767).astype("<i2"))
    return made


async def call(socket, audio: bytes, start: float, delays: list[float]) -> list[tuple]:
    """A delay counts from when the chunk was due to be sent, so a late sender cannot hide a slow server."""
    finals = []
    for count, first in enumerate(range(0, len(audio), CHUNK_BYTES)):
        due = start + count * CHUNK_SECONDS
        await asyncio.sleep(due - time.monotonic())
        await socket.send(audio[first : first + CHUNK_BYTES])
        reply = await socket.recv()
        delays.append(time.monotonic() - due)
        if not reply.startswith('{"partial"'):
            finals.append(reply)
    await socket.send('{"eof" : 1}')
    finals.append(await socket.recv())
    await socket.close()
    replies = [json.loads(reply) for reply in finals]
    return [
        (word["word"], word["start"], word["end"]) for reply in replies for word in reply.get("result", ())
    ]


async def load_row(
    address: str, server: psutil.Process, calls: int, audio: list[np.ndarray], offline: list
) -> list:
    sockets = [await connect(address, ping_interval=None, proxy=None) for _ in range(calls)]
    delays: list[float] = []
    start, cpu = time.monotonic() + 0.2, sum(server.cpu_times()[:2])
    data = [samples.tobytes() for samples in audio]
    heard = await asyncio.gather(
        *(call(socket, data[i % len(data)], start + i / calls, delays) for i, socket in enumerate(sockets))
    )
    busy = (sum(server.cpu_times()[:2]) - cpu) / (len(audio[0]) / RATE)
    same = sum(words == offline[i % len(audio)] for i, words in enumerate(heard))
    percentiles = [f"{1e3 * each:.1f}" for each in np.percentile(delays, [50, 99])]
    return [
        calls,
        *percentiles,
        f"{busy:.0%}",
        f"{server.memory_info().rss / 2**20:.0f}",
        f"{same} of {calls}",
    ]


async def memory_row(address: str, server: psutil.Process, connections: int, audio: bytes) -> list[str]:
    """Each connection sends a second of speech. Every third one vanishes without a word."""
    sizes = []
    for count in range(1, connections + 1):
        socket = await connect(address, ping_interval=None, proxy=None)
        await socket.send(audio)
        await socket.recv()
        if count % 3:
            await socket.send('{"eof" : 1}')
            await socket.recv()
            await socket.close()
        else:
            socket.transport.abort()
        if count % (connections // 5) == 0:
            sizes.append(f"{server.memory_info().rss / 2**20:.1f}")
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--calls", default="150,400", help="0 leaves this test out")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--connections", type=int, default=10_000, help="0 leaves this test out")
    options = parser.parse_args()
    counts = [int(count) for count in options.calls.split(",") if int(count)]
    audio, decoder = recordings(options.dev, options.seconds), Decoder(GRAMMAR, options.model)
    offline = [
        [
            word[:3]
            for result in decoder.stream(RATE).listen([samples])
            if result.text
            for word in result.hypotheses[0].words
        ]
        for samples in audio
    ]
    gc.freeze()  # the callers' own pauses would count against the server
    with running_server(options.model, max(counts, default=0) + 10) as (address, server):
        if options.connections:
            sizes = asyncio.run(memory_row(address, server, options.connections, audio[0][:RATE].tobytes()))
            header = [f"{options.connections * step // 5:,}" for step in range(1, 6)]
            print_table(["Connections in turn", *header], [["Server's memory, MB", *sizes]])
        if counts:
            print_table(
                [
                    "Calls",
                    "Median reply, ms",
                    "99%, ms",
                    "Core in use",
                    "Memory, MB",
                    "Same words and times as offline",
                ],
                (asyncio.run(load_row(address, server, count, audio, offline)) for count in counts),
            )


if __name__ == "__main__":
    main()
