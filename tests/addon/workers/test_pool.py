"""The pool makes calls in real worker processes."""

import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from deadweight.addon.batch.launch import open_pool
from deadweight.addon.workers import serve
from deadweight.addon.workers.pool import WorkerError, WorkerPool
from deadweight.core.errors import InputError


@pytest.fixture(scope="module")
def pool():
    with closing(WorkerPool(1)) as opened:
        yield opened


def until(condition, poll=lambda: None):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
        poll()


def test_a_call_waits_for_the_reply_to_its_question(pool):
    call = pool.call(serve.ask, "which frame?")
    until(lambda: call.question, pool.poll)
    assert call.question == "which frame?" and not call.done()
    call.reply(12)
    until(call.done, pool.poll)
    assert call.result() == 12


def test_stopping_ends_a_call_that_waits_and_one_that_has_not_begun_and_spares_the_next(pool):
    asking, queued, spared = (pool.call(serve.ask, number) for number in (1, 2, 3))
    until(lambda: asking.question, pool.poll)
    asking.stop()
    queued.stop()
    until(lambda: spared.question, pool.poll)
    assert asking.cancelled() and queued.cancelled()
    spared.reply("done")
    until(spared.done, pool.poll)
    assert spared.result() == "done"


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ((open_pool, 0, None, None), InputError, "^jobs: must be"),
        ((open, "no-such-file"), FileNotFoundError, "no-such-file"),
        ((int, "one"), WorkerError, "(?s)report this.*Traceback.*ValueError"),
    ],
)
def test_errors_for_the_user_arrive_as_they_are_and_bugs_as_a_traceback(pool, arguments, kind, words):
    call = pool.call(*arguments)
    until(call.done, pool.poll)
    with pytest.raises(kind, match=words):
        call.result()


CRASH_DURING_A_CALL = """
import os, time
from deadweight.addon.workers.pool import WorkerPool
pool = WorkerPool(1)
call = pool.call(time.sleep, 600)
while call.worker.has("call"):
    time.sleep(0.01)
print(pool.folder, flush=True)
os._exit(0)
"""


@pytest.mark.slow
def test_a_busy_worker_does_not_outlive_the_process_that_started_it(child_environment):
    command = [sys.executable, "-c", CRASH_DURING_A_CALL]
    done = subprocess.run(command, env=child_environment, capture_output=True, text=True, check=True)
    assert "deadweight-" in done.stdout
    until(lambda: not Path(done.stdout.strip()).exists())  # it removes the folder as it ends
