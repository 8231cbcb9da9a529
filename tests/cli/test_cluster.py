import os
import shutil
import signal
import socket

import pytest

from ebs_decoder import DecodeResult, EbsError, decode_batch

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    # By default the scheduler spends 30 s trying to fetch results from a dead worker.
    with dask.config.set({"distributed.comm.timeouts.connect": "3s"}):
        yield from start_cluster()


def start_cluster(n_workers=2, processes=True):
    cluster = distributed.LocalCluster(
        n_workers=n_workers,
        processes=processes,
        protocol="tcp://",
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def test_the_command_line_prints_the_same_on_a_cluster(ebs, client, digits, seven):
    shutil.copy(seven, "relative.wav")  # the workers were started in another folder
    arguments = ("decode", *digits, "relative.wav", "missing.wav", "-f", "json")
    run = ebs(*arguments, "--scheduler", client.scheduler.address)
    assert run == ebs(*arguments)
    assert run.records[-2]["text"] == "seven"


def test_the_decoder_is_unpacked_once_a_worker_and_removed_afterwards(client, decoder, digits):
    def decoders(dask_worker):
        plugins = dask_worker.plugins.items()
        return [id(plugin.job.task.decoder) for name, plugin in plugins if name.startswith("ebs-")]

    results = decode_batch(decoder, digits * 20, executor=client, extract=DecodeResult.to_dict)
    next(results)
    first = client.run(decoders)
    assert [len(held) for held in first.values()] == [1, 1]
    for _ in range(100):
        next(results)
    assert client.run(decoders) == first
    results.close()
    assert list(client.run(decoders).values()) == [[], []]


def test_a_killed_worker_loses_and_doubles_nothing(client, decoder, digits, tmp_path):
    inputs = [tmp_path / f"{number}.wav" for number in range(900)]
    for number, path in enumerate(inputs):
        path.symlink_to(digits[number % len(digits)])
    victim = next(iter(client.run(os.getpid).values()))
    heard = []
    for record in decode_batch(decoder, inputs, executor=client, extract=DecodeResult.to_dict):
        heard.append((record["audio"], record["text"]))
        if len(heard) == 100:
            os.kill(victim, signal.SIGKILL)
    assert heard == [(str(path), path.resolve().stem) for path in inputs]
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()


def test_an_absent_scheduler_gets_one_line(ebs, seven, monkeypatch):
    monkeypatch.setattr("ebs_decoder.batch.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:  # bound, so nobody else has the port, and not listening
        ours.bind(("127.0.0.1", 0))
        code, out, err = ebs("decode", seven, "--scheduler", f"127.0.0.1:{ours.getsockname()[1]}")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert "no Dask scheduler answers" in err


def test_a_cluster_that_loses_every_worker_says_so(decoder, digits, monkeypatch):
    monkeypatch.setattr("ebs_decoder.batch.cluster._POLL_SECONDS", 0.1)
    monkeypatch.setattr("ebs_decoder.batch.cluster._NEXT_WORKER_SECONDS", 0.3)
    for client in start_cluster(n_workers=1, processes=False):
        results = decode_batch(decoder, digits * 200, executor=client, extract=DecodeResult.to_dict)
        next(results)
        client.cluster.scale(0)
        with pytest.raises(EbsError, match="every Dask worker is gone"):
            list(results)
