"""How falls are baked to actions, and written as clips for other programs."""

from dataclasses import replace
from pathlib import Path

from .declare import Choice, Record, Unit, setting


class BakeSettings(Record):
    """The keys that a bake writes."""

    tolerance: float | None = setting(
        None,
        "Write a few Bezier keys that are easy to edit, and let no joint move farther than this from the "
        "live fall. At 0 or when not set, every frame gets a linear key",
        label="Reduce Keys",
        typical=0.01,
        min=0,
        max=1,
        soft_max=0.05,
        unit=Unit.METRES,
    )


class Engine(Choice):
    NONE = "none", "A glb that moves exactly as the bake does"
    UNITY = "unity", "An FBX that starts at the origin, with root motion"
    UNREAL = "unreal", "An FBX with one root bone that starts at the origin, with root motion"
    GODOT = "godot", "A glb that starts at the origin, with root motion"


class Format(Choice):
    GLB = "glb", "Binary glTF 2.0"
    FBX = "fbx", "Binary FBX 7.4"


class RootMotion(Choice):
    BAKED = "baked", "Every bone moves as it does in the bake"
    ROOT = "root", "The root bone stays level, and slides along with the pelvis"
    IN_PLACE = "in_place", "The pelvis stays above where it started"


class Start(Choice):
    SCENE = "scene", "Where the character is in the scene"
    ORIGIN = "origin", "At the origin"


class Bones(Choice):
    ALL = "all", "Every bone of the armature"
    DEFORM = "deform", "The bones that move the skin, and their parents"


class Export(Record):
    """The files that a batch or an export writes."""

    preset: Engine = setting(Engine.NONE, "The engine that the clips are meant for", label="Engine")
    format: Format | None = setting(None, "The kind of file. When not set, the preset decides")
    root_motion: RootMotion | None = setting(
        None, "How the body's movement across the ground is stored. When not set, the preset decides"
    )
    fps: int | None = setting(
        None,
        "The frame rate of the clips, each of which ends on a whole frame. When not set, the scene's",
        label="Frame Rate",
        typical=30,
        min=1,
        max=240,
    )
    add_root: bool = setting(
        False, "Add a root bone to a skeleton that has none, so that it can have root motion"
    )
    source: Path | None = setting(
        None,
        "The glb, gltf or fbx file that the game has the character from, whose nodes the clips must fit. "
        "A character that a scenario has loaded needs none",
    )
    start: Start | None = setting(
        None, "Where a clip begins. When not set, the preset decides", advanced=True
    )
    bones: Bones = setting(Bones.ALL, "The bones to write", advanced=True)
    tolerance: float = setting(
        0.001,
        "How far a joint may move when keys are removed. 0 keeps every key that changes anything",
        min=0,
        max=1,
        soft_max=0.02,
        unit=Unit.METRES,
        advanced=True,
    )
    trim: bool = setting(True, "Cut each clip from the hit to rest, instead of keeping the whole shot")
    mesh: bool = setting(True, "Write the character's meshes as well as its skeleton")
    single_file: bool = setting(False, "Put all of a character's clips in one file")

    reactions: bool | None = setting(
        None,
        "Also export hit reactions, staggers and get-ups. When not set, they are exported for a character "
        "that does not die",
    )

    def decided(self) -> "Export":
        """Return a copy in which the preset has filled in every setting that is not set."""
        for_game = self.preset is not Engine.NONE
        return replace(
            self,
            format=self.format
            or (Format.FBX if self.preset in (Engine.UNITY, Engine.UNREAL) else Format.GLB),
            root_motion=self.root_motion or (RootMotion.ROOT if for_game else RootMotion.BAKED),
            start=self.start or (Start.ORIGIN if for_game else Start.SCENE),
        )
