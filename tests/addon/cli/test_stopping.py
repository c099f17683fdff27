"""Ctrl+C and SIGTERM stop a run, also where Blender catches the exception."""

import json
import signal
import subprocess
import sys
import time

import bpy
import pytest

from deadweight import api
from deadweight.addon.blender.progress import STOP_SIGNALS
from deadweight.addon.cli import main
from deadweight.addon.playback import handlers

SHOT = {
    "frames": [1, 8],
    "character": [{"name": "C"}],
    "event": [{"frame": 3, "type": "kill", "target": "C"}],
}


@pytest.fixture(autouse=True)
def _signals_as_in_the_program():
    before = {number: signal.signal(number, signal.default_int_handler) for number in STOP_SIGNALS}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize(
    ("command", "event", "number"),
    [
        (["run"], "frame_change_pre", signal.SIGINT),
        (["run"], "save_pre", signal.SIGTERM),
        (["run", "--sheet"], "render_post", signal.SIGINT),
        (["export"], "depsgraph_update_post", signal.SIGTERM),
        (["batch", "--count", "1"], "save_post", signal.SIGINT),
    ],
)
def test_a_signal_inside_a_handler_stops_the_command(tmp_path, capfd, command, event, number):
    sent = []

    @bpy.app.handlers.persistent
    def interrupt(*_):
        if not sent:
            sent.append(number)
            signal.raise_signal(number)

    (tmp_path / "shot.json").write_text(json.dumps(SHOT))
    getattr(bpy.app.handlers, event).append(interrupt)
    try:
        status = main([*command, str(tmp_path / "shot.json"), "--out", str(tmp_path / "out")])
    finally:
        getattr(bpy.app.handlers, event).remove(interrupt)
    message = capfd.readouterr().err
    assert (status, message.splitlines()[-1]) == (1, "deadweight: stopped.")
    assert "Traceback" not in message
    assert not (tmp_path / "out").exists()


def test_ctrl_c_inside_our_frame_handler_reaches_a_script(monkeypatch):
    api.build(SHOT)
    monkeypatch.setattr(handlers, "keep_current", lambda _: signal.raise_signal(signal.SIGINT))
    handlers.invalidate()
    with pytest.raises(KeyboardInterrupt):
        bpy.context.scene.frame_set(2)
        for _ in range(1000):
            time.sleep(0.01)


@pytest.mark.slow
def test_a_signal_while_blender_starts_up_stops_the_command_without_a_crash(tmp_path, child_environment):
    program = (
        "import signal, sys\n"
        "def on_event(event, details):\n"
        "    if event == 'import' and details[0] == 'bl_operators.userpref':\n"
        "        signal.raise_signal(signal.SIGTERM)\n"
        "sys.addaudithook(on_event)\n"
        "from deadweight.addon.cli import console\n"
        "console()\n"
    )
    command = [sys.executable, "-P", "-c", program, "demo", "--out", tmp_path / "out"]
    done = subprocess.run(command, env=child_environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (1, "deadweight: stopped.\n")
    assert not (tmp_path / "out").exists()
