"""A name in a scenario is only ever a name."""

import json

import pytest

import deadweight
from tests.production import shot

NAMES = ['../../Zoë\'s "guard"', 'a"].x["b\\', "長" * 80]


@pytest.mark.parametrize("name", NAMES, ids=["path", "data path", "long"])
def test_an_odd_name_falls_bakes_and_stays_in_the_output_folder(tmp_path, name):
    scenario = {
        "frames": [1, shot.END],
        "character": [{"name": name, "attributes": {name: {}}, "health": {"attribute": name}}],
        "event": [{"type": "kill", "target": name, "frame": 1, **shot.HIT}],
    }
    file, out = tmp_path / "Mon scène.JSON", tmp_path / "a" / "b" / "out"
    file.write_text(json.dumps(scenario, ensure_ascii=False), encoding="utf-16")
    character = deadweight.api.run(file, out).report["characters"][name]
    assert character["attributes"][name][-1] == 0
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {tmp_path, out}
    for result in ("live.blend", "baked.blend"):
        shot.reopen(out / result)
        assert shot.has_fallen(character["object"])
        assert shot.messages() == ""
