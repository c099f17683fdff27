"""A worker or a cluster that fails ends the batch with one line."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import wait
from contextlib import closing

import pytest

from deadweight.addon.batch import cluster
from deadweight.addon.batch.local import LocalPool
from deadweight.addon.workers import process
from deadweight.addon.workers.pool import TIMEOUT_VARIABLE, WorkerError

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")


def outcome(pool):
    future = pool.submit(b"shot", "task")
    while not wait([future], 0.05).done:
        pool.poll()
    return future.result()


def faulty_worker(tmp_path, monkeypatch, fault):
    """Replace the worker's program with one that notes each clip it is given, and then fails."""
    script, tries = tmp_path / "worker.py", tmp_path / "tries"
    script.write_text(
        "import os, time\ninput()\n"
        f"log = open({str(tries)!r}, 'a')\n"
        "print(*map(os.environ.get, ('TMPDIR', 'TEMP', 'TMP')), file=log, flush=True)\n"
        f"{fault}\n"
    )
    monkeypatch.setattr(process, "script_command", lambda _: [sys.executable, "-S", script])
    return tries


def fails_in_one_line(pool, words):
    with closing(pool), pytest.raises(WorkerError, match=words) as caught:
        outcome(pool)
    assert "\n" not in str(caught.value)


def test_a_hung_worker_is_replaced_twice_and_its_temporary_folder_removed(tmp_path, monkeypatch):
    tries = faulty_worker(tmp_path, monkeypatch, "time.sleep(600)")
    monkeypatch.setenv(TIMEOUT_VARIABLE, "1.5")
    fails_in_one_line(LocalPool(1), "3 workers.*hung")
    folders = [set(line.split()) for line in tries.read_text().splitlines()]
    assert [len(each) for each in folders] == [1, 1, 1]
    assert not any(map(os.path.exists, set.union(*folders)))


def test_a_worker_that_cannot_load_blender_says_how_to_find_the_cause(monkeypatch):
    monkeypatch.setattr(process, "script_command", lambda _: [sys.executable, "-S", "-c", ""])
    fails_in_one_line(LocalPool(1), "3 workers.*status 0.*deadweight demo")


def test_local_workers_are_watched_without_threads(tmp_path, monkeypatch):
    faulty_worker(tmp_path, monkeypatch, "time.sleep(600)")
    before = set(threading.enumerate())
    with closing(LocalPool(2)) as pool:
        future = pool.submit(b"shot", "task")
        pool.poll()
        assert set(threading.enumerate()) <= before
    assert future.cancelled()


@pytest.fixture
def one_worker():
    """The address of a cluster inside this process."""
    distributed = pytest.importorskip("distributed")
    options = {"dashboard_address": None, "worker_dashboard_address": None, "protocol": "tcp://"}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, host="127.0.0.1", **options) as running:
        yield running.scheduler_address


def test_a_cluster_tries_a_clip_three_times_in_all(one_worker, tmp_path, monkeypatch):
    tries = faulty_worker(tmp_path, monkeypatch, "raise SystemExit('out of\\nmemory')")
    fails_in_one_line(cluster.ClusterPool(one_worker), "3 workers.*status 1.*memory")
    assert len(tries.read_text().splitlines()) == 3


SCHEDULER = """
import asyncio, distributed
async def main():
    async with distributed.Scheduler(host="127.0.0.1", port=0, dashboard_address="127.0.0.1:0") as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()
asyncio.run(main())
"""
WORKER = """
import asyncio, distributed, sys
async def main():
    async with distributed.Worker(sys.argv[1], host="127.0.0.1", dashboard_address="127.0.0.1:0") as worker:
        print(worker.address, flush=True)
        await worker.finished()
asyncio.run(main())
"""


@pytest.fixture
def start():
    """Starts a Dask program on this machine, and returns its process and its address."""
    pytest.importorskip("distributed")
    processes = []

    def started(*program):
        command = [sys.executable, "-P", "-c", *program]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        return processes[-1], processes[-1].stdout.readline().decode().strip()

    yield started
    for each in processes:
        each.kill()
        each.communicate()


@pytest.mark.slow
def test_a_scheduler_without_workers_is_named(start, monkeypatch):
    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 0.5)
    fails_in_one_line(cluster.ClusterPool(start(SCHEDULER)[1]), "no workers")


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("fault", ["SIGKILL", "SIGTERM", "SIGSTOP"])
def test_a_lost_scheduler_is_named(start, monkeypatch, caplog, fault):
    scheduler, address = start(SCHEDULER)
    pool = cluster.ClusterPool(address)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    monkeypatch.setattr(logging.getLogger("distributed"), "handlers", [caplog.handler])
    pool.submit(b"shot", "task")
    scheduler.send_signal(getattr(signal, fault))
    time.sleep(0.2)
    fails_in_one_line(pool, "scheduler at .* was lost")
    assert caplog.text == ""


@posix_only
@pytest.mark.slow
def test_a_dask_worker_that_has_frozen_is_named(start, monkeypatch):
    monkeypatch.setattr(cluster, "SILENT_WORKER_SECONDS", 0.5)
    address = start(SCHEDULER)[1]
    worker, worker_address = start(WORKER, address)
    worker.send_signal(signal.SIGSTOP)
    fails_in_one_line(cluster.ClusterPool(address), f"{worker_address} has not answered")
