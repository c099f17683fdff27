"""Says which parts of a reading may be wrong, and why."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..errors import first_few
from ..math.vectors import norm
from .hints import suggests
from .known_names import find_known_bones
from .parts import ARM_PARTS, LEG_PARTS, SIDES, mirror_part, split_part
from .reading import Anatomy, main_parts, read_as_tagged, read_figure, uncovered
from .skeleton import Skeleton

_CLEAR_VOTES = 0.75
_TALLEST = 10.0  # m: A person's skeleton that is larger, and has no skin, is probably in another unit.
_MOST_UNEQUAL = 2.0  # the ratio between the upper and the lower part of a person's limb


@dataclass(frozen=True)
class Doubt:
    parts: tuple[str, ...]
    message: str  # the reason, and what the artist can do about it


def find_doubts(skeleton: Skeleton, tagged: Mapping[str, str]) -> list[Doubt]:
    """Return the doubts about the automatic reading, given each tagged bone's part.

    A part that the artist has tagged differently is no longer in doubt.
    """
    figure = read_as_tagged(skeleton, {skeleton.names.index(bone): part for bone, part in tagged.items()})
    found = {part: skeleton.names[bone] for bone, part in figure.parts.items()}
    chosen = {part: bone for bone, part in tagged.items()}
    tests = (_missing, _kind, _size, _facing, _without_skin, _misnamed, _out_of_proportion)
    return [
        doubt
        for test in tests
        for doubt in test(figure)
        if all(found.get(part) == chosen.get(part) for part in doubt.parts)
    ]


def _missing(figure: Anatomy) -> Iterator[Doubt]:
    parts = set(figure.parts.values())
    sided = sorted(part for part in parts if split_part(part)[1])
    if not sided and any(len(children) > 2 for children in figure.tree.children.values()):
        yield Doubt(
            ("thigh.L", "thigh.R", "upper_arm.L", "upper_arm.R"),
            "No arms or legs were found, because no two long chains of bones mirror each other. "
            "If the character has limbs, tag their bones.",
        )
    if sided and "head" not in parts:
        yield Doubt(
            ("head",),
            "No head was found, because no bone continues the spine past the limbs. Tag it if there is one.",
        )
    if lacking := [mirror_part(part) for part in sided if mirror_part(part) not in parts]:
        yield Doubt(
            tuple(lacking),
            f"No bone was found for {first_few(lacking, 4)}, because none mirrors the other side. "
            "Tag them if they exist.",
        )


def _kind(figure: Anatomy) -> Iterator[Doubt]:
    if not figure.axes.upright and "tail" not in figure.parts.values():
        known = find_known_bones(figure.tree)
        # If it would be read as upright, the artist has chosen this.
        if known.arms and known.legs and not read_figure(figure.tree.skeleton).axes.upright:
            yield Doubt(
                ("pelvis",),
                "It was read as an animal, because its trunk does not stand upright on its legs, but its "
                "bones have a person's names. If it is a person, press Humanoid.",
            )


def _size(figure: Anatomy) -> Iterator[Doubt]:
    tree = figure.tree
    if figure.axes.upright and tree.size > _TALLEST and not len(tree.skeleton.skin.points):
        yield Doubt(
            (),
            f"The skeleton is about {tree.size:.0f} m tall, so it falls slowly and weighs a great deal. "
            f"If its file is in another unit, give it a scale of about {1.8 / tree.size:.2g}.",
        )


def _facing(figure: Anatomy) -> Iterator[Doubt]:
    if figure.facing_votes >= _CLEAR_VOTES:
        return
    if figure.axes.upright:
        yield Doubt(
            ("thigh.L", "upper_arm.L"),
            "Left and right may be swapped, because no feet, bent knees or bone names show which way the "
            "character faces. If its knees bend forwards, press Swap Left and Right.",
        )
    else:
        yield Doubt(
            ("head",),
            "The head may be at the wrong end, because both ends of the body look alike. "
            "If it is, set the parts by hand.",
        )


def _without_skin(figure: Anatomy) -> Iterator[Doubt]:
    tree = figure.tree
    if tree.flesh.is_partial:
        bare = [figure.parts[bone] for bone in uncovered(tree, main_parts(figure.parts))]
        yield Doubt(
            (),
            f"No visible skin covers {first_few(bare, 4)}, so their shapes are estimated from the bones. "
            "If a mesh is missing, enable it in renders and generate the ragdoll again.",
        )
    elif not tree.flesh.is_body and len(tree.order) > 10 * len(figure.parts):
        yield Doubt(
            tuple(figure.parts.values()),
            f"Any part may be on a control bone, because no visible skin shows which of the "
            f"{len(tree.names)} bones shape the body. Enable the mesh in renders, and tag the bones again.",
        )


def _misnamed(figure: Anatomy) -> Iterator[Doubt]:
    for bone, part in figure.parts.items():
        name, stem = figure.tree.names[bone], split_part(part)[0]
        others = {"dressing": "hair, clothing or a prop"}
        if stem in ("head", "neck", "chest"):
            others["tail"] = "a tail"
        elif stem == "tail":
            others["head"] = "a head"
        elif figure.axes.upright and stem in ARM_PARTS + LEG_PARTS:
            others |= {"leg": "a leg"} if stem in ARM_PARTS else {"arm": "an arm"}
        if meaning := next((words for role, words in others.items() if suggests(name, role)), None):
            yield Doubt(
                (part,),
                f"The part {part} may be on the wrong bone, because the name {name!r} suggests {meaning}. "
                "If so, tag the right bone instead.",
            )


def _out_of_proportion(figure: Anatomy) -> Iterator[Doubt]:
    joints = {part: figure.tree.heads[bone] for bone, part in figure.parts.items()}
    for stems in (ARM_PARTS, LEG_PARTS) if figure.axes.upright else ():
        for side in SIDES:
            parts = tuple(f"{stem}.{side}" for stem in stems)
            if not all(part in joints for part in parts):
                continue
            upper, lower = (max(norm(joints[parts[k + 1]] - joints[parts[k]]), 1e-9) for k in (0, 1))
            if max(upper / lower, lower / upper) > _MOST_UNEQUAL:
                yield Doubt(
                    parts,
                    f"The part {parts[1]} may start at the wrong joint, because {parts[0]} is "
                    f"{upper / lower:.1f} times as long as it. If so, tag the bones at the real joints.",
                )
