from dataclasses import replace

import pytest

from deadweight.core.batch.grid import Subject, draw_cell, lay_out, wanted_parts
from deadweight.core.errors import InputError
from deadweight.core.model import Character, ClipKind, ClipSet, Hitbox, HitSide
from deadweight.core.model.behavior import USUAL_BEHAVIOR
from deadweight.core.scenario import resolve_hitbox

PERSON = ("pelvis", "chest", "head", "thigh.L", "thigh.R")


def subject(settings, parts=PERSON, *, is_humanoid=True):
    hitboxes = {f"bone {part}": Hitbox(part=part) for part in parts}
    bones = {part: resolve_hitbox(part, hitboxes) for part in wanted_parts(settings)}
    return Subject(
        Character(name="C", hitboxes=hitboxes, behavior=USUAL_BEHAVIOR),
        1,
        (0, -1, 0),
        75,
        1,
        is_humanoid,
        bones,
    )


def labels(settings, *rig, **facts):
    cells, notes = lay_out(settings, subject(settings, *rig, **facts))
    return [cell.label(kind) for cell in cells for kind in cell.clips], notes


def test_the_default_set_has_every_kind_from_every_side():
    names, notes = labels(ClipSet())
    assert (len(names), len(set(names)), notes) == (44, 44, [])
    assert {f"{kind.label}_{side.title()}_Chest" for kind in ClipKind for side in HitSide} < set(names)
    assert {"Death_Left_Head", "HitReaction_Back_ThighR"} < set(names)


def test_what_a_creature_lacks_is_left_out_with_a_reason():
    names, notes = labels(ClipSet(), ("pelvis", "thigh.L", "thigh.R"), is_humanoid=False)
    assert not any("Stagger" in name or "Head" in name for name in names) and "GetUp_Front_Chest" in names
    assert ["no staggers" in notes[0], "has no head" in notes[1]] == [True, True]
    with pytest.raises(InputError, match=r"no staggers.*another kind"):
        labels(ClipSet(kind=(ClipKind.STAGGER,)), is_humanoid=False)


def test_parts_of_one_body_give_one_clip_and_similar_names_stay_apart():
    settings = ClipSet(kind=(ClipKind.GET_UP,), direction=(HitSide.BACK,) * 2)
    names, (note,) = labels(
        replace(settings, hitbox=("foot.L", "thigh.L", "a.b", "a_B")), (*PERSON, "a.b", "a_B")
    )
    assert names == ["GetUp_Back_ThighL", "GetUp_Back_AB", "GetUp_Back_AB2"]
    assert "foot.L" in note and "same body as thigh.L" in note


def test_hits_suit_the_body_and_each_attempt_differs():
    person = subject(ClipSet())
    for cell in lay_out(ClipSet(), person)[0]:
        first, second, third = (draw_cell(cell, person, 1, 0, attempt) for attempt in (1, 2, 3))
        assert first != second != third != first and second == draw_cell(cell, person, 1, 0, 2)
        if cell.kind.is_fall:
            assert (second.behavior.names, third.behavior.names) == (("stagger", "brace"), ())
        giant = draw_cell(cell, replace(person, mass=750, size=4), 0.5, 0, 1)
        assert giant.hit.impulse == pytest.approx(10 * first.hit.impulse, rel=1e-2)
