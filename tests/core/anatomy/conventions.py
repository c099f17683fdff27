"""One skeleton per convention; see `skeletons` for the table format."""

from dataclasses import dataclass

from tests.core.anatomy.skeletons import build


@dataclass(frozen=True)
class Convention:
    table: str
    trunk: str  # the pelvis and the head
    arm: str
    leg: str
    sides: tuple[str, str] = ("L", "R")
    arm_parts: tuple[str, ...] = ("upper_arm", "forearm", "hand")

    def build(self, skinned=True):
        return build(self.table, self.sides, skinned)

    def expected(self):
        found = dict(zip(("pelvis", "head"), self.trunk.split(), strict=True))
        for bones, parts in ((self.arm, self.arm_parts), (self.leg, ("thigh", "shin", "foot"))):
            for word, side in zip(self.sides, "LR", strict=True):
                pairs = zip(parts, bones.split(), strict=False)
                found |= {f"{part}.{side}": bone.replace("*", word) for part, bone in pairs}
        return found


def chain(name, parent, start, step, count, flags="r=0.01"):
    rows = []
    for k in range(count):
        position = " ".join(str(a + k * b) for a, b in zip(start, step, strict=True))
        end = ",".join(str(a + (k + 1) * b) for a, b in zip(start, step, strict=True))
        rows.append(f"{name}{k + 1} {f'{name}{k}' if k else parent} {position} to={end} {flags}\n")
    return "".join(rows)


def fingers(hand, x, z, drop=0.0):
    return "".join(
        chain(f"{hand}{name}", hand, (x, 0.02 * k - 0.04, z), (0.03, 0, -drop), 3)
        for k, name in enumerate(("Thumb", "Index", "Middle", "Ring", "Pinky"))
    )


MIXAMO = """
Hips - 0 0 1.0 r=0.13
Spine Hips 0 0.01 1.1 r=0.12
Spine1 Spine 0 0.02 1.22 r=0.12
Spine2 Spine1 0 0.03 1.35 r=0.13
Neck Spine2 0 0.04 1.5
Head Neck 0 0.01 1.6 r=0.09
HeadTop_End Head 0 -0.04 1.8 bare to=0,-0.08,2.0
*Shoulder Spine2 0.06 0.04 1.44
*Arm *Shoulder 0.19 0.06 1.44
*ForeArm *Arm 0.46 0.06 1.44
*Hand *ForeArm 0.73 0.06 1.44 r=0.03
*UpLeg Hips 0.09 0 0.93 r=0.07
*Leg *UpLeg 0.09 0 0.52 r=0.05
*Foot *Leg 0.09 0.03 0.1
*ToeBase *Foot 0.09 -0.1 0.01 r=0.02
*Toe_End *ToeBase 0.09 -0.19 0.01 bare
""" + fingers("*Hand", 0.83, 1.44)

VRM = (
    """
Root - 0 0 0 bare
J_Bip_C_Hips Root 0 0 0.92 r=0.11
J_Bip_C_Spine J_Bip_C_Hips 0 -0.01 0.97 r=0.09
J_Bip_C_Chest J_Bip_C_Spine 0 -0.01 1.08 r=0.09
J_Bip_C_UpperChest J_Bip_C_Chest 0 0 1.19 r=0.1
J_Bip_C_Neck J_Bip_C_UpperChest 0 0.03 1.32 r=0.03
J_Bip_C_Head J_Bip_C_Neck 0 0.02 1.39 r=0.1 to=0,0.02,1.61
J_Adj_*_FaceEye J_Bip_C_Head 0.02 -0.02 1.45 r=0.01
J_Bip_*_Shoulder J_Bip_C_UpperChest 0.02 0.02 1.29 r=0.03
J_Bip_*_UpperArm J_Bip_*_Shoulder 0.1 0.02 1.28 r=0.03
J_Bip_*_LowerArm J_Bip_*_UpperArm 0.32 0.02 1.28 r=0.03
J_Bip_*_Hand J_Bip_*_LowerArm 0.53 0.02 1.28 r=0.02
J_Bip_*_UpperLeg J_Bip_C_Hips 0.075 0 0.88 r=0.06
J_Bip_*_LowerLeg J_Bip_*_UpperLeg 0.075 0.01 0.52
J_Bip_*_Foot J_Bip_*_LowerLeg 0.075 0.03 0.1
J_Bip_*_ToeBase J_Bip_*_Foot 0.075 -0.08 0.04 r=0.02
"""
    + fingers("J_Bip_*_Hand", 0.59, 1.28)
    + chain("J_Sec_*_Bust", "J_Bip_C_UpperChest", (0.05, -0.05, 1.18), (0.01, -0.04, 0), 2)
    + chain("J_Sec_*_Hair", "J_Bip_C_Head", (0.1, 0.05, 1.55), (0.03, 0.01, -0.16), 7)
    + chain("J_Sec_Hair", "J_Bip_C_Head", (0, 0.12, 1.53), (0, 0.02, -0.12), 5)
    + chain("J_Sec_*_SkirtFront", "J_Bip_C_Hips", (0.06, -0.1, 0.93), (0.01, -0.03, -0.2), 4)
    + chain("J_Sec_*_SkirtSide", "J_Bip_C_Hips", (0.13, 0, 0.93), (0.04, 0, -0.2), 4)
    + chain("J_Sec_*_SkirtBack", "J_Bip_C_Hips", (0.06, 0.1, 0.93), (0.01, 0.03, -0.2), 4)
)

BIPED = """
Bip01 - 0 0 0.93 bare
Bip01_Footsteps Bip01 0 0 0 bare
Bip01_Pelvis Bip01 0 0 0.93 r=0.13
Bip01_Spine Bip01_Pelvis 0 0 1.04 r=0.12
Bip01_Spine1 Bip01_Spine 0 0.01 1.19 r=0.12
Bip01_Spine2 Bip01_Spine1 0 0.02 1.34 r=0.13
Bip01_Neck Bip01_Spine2 0 0.02 1.53
Bip01_Head Bip01_Neck 0 0 1.6 r=0.09
Bip01_HeadNub Bip01_Head 0 0 1.81 bare
Bip01_*_Clavicle Bip01_Neck 0.04 0.02 1.48
Bip01_*_UpperArm Bip01_*_Clavicle 0.2 0.03 1.45
Bip01_*_Forearm Bip01_*_UpperArm 0.4 0.04 1.25
Bip01_*_Hand Bip01_*_Forearm 0.57 -0.06 1.07 r=0.03
Bip01_*_UpArmTwist Bip01_*_Clavicle 0.2 0.03 1.45 to=0.3,0.035,1.35
Bip01_*_ForeTwist Bip01_*_UpperArm 0.4 0.04 1.25 to=0.485,-0.01,1.16
Bip01_*_Thigh Bip01_Spine 0.09 0 0.93 r=0.07
Bip01_*_Calf Bip01_*_Thigh 0.11 -0.02 0.51 r=0.05
Bip01_*_Foot Bip01_*_Calf 0.12 0.01 0.1
Bip01_*_Toe0 Bip01_*_Foot 0.15 -0.12 0.01 r=0.02
""" + fingers("Bip01_*_Hand", 0.63, 1.0, 0.02)

CHARACTER_CREATOR = """
BoneRoot - 0 0 0 bare
Hip BoneRoot 0 0 1.0 bare
Pelvis Hip 0 0 1.0 r=0.13 to=0,0,0.9
Waist Hip 0 -0.01 1.08 r=0.12
Spine01 Waist 0 -0.01 1.13 r=0.12
Spine02 Spine01 0 0.01 1.27 r=0.13
NeckTwist01 Spine02 0 0.04 1.53
NeckTwist02 NeckTwist01 0 0.03 1.57
Head NeckTwist02 0 0.02 1.61 r=0.09 to=0,0.02,1.8
FacialBone Head 0 0.02 1.61 bare
JawRoot FacialBone 0 -0.01 1.63 r=0.03 to=0,-0.09,1.58
*_Eye FacialBone 0.03 -0.06 1.69 r=0.01
*_RibsTwist Spine02 0.1 -0.09 1.33
*_Clavicle Spine02 0.05 0.03 1.47
*_Upperarm *_Clavicle 0.18 0.06 1.46 bare
*_Forearm *_Upperarm 0.47 0.06 1.46 bare
*_Hand *_Forearm 0.72 0.06 1.46 r=0.03
*_UpperarmTwist01 *_Upperarm 0.18 0.06 1.46
*_UpperarmTwist02 *_UpperarmTwist01 0.325 0.06 1.46 to=0.47,0.06,1.46
*_ForearmTwist01 *_Forearm 0.47 0.06 1.46
*_ForearmTwist02 *_ForearmTwist01 0.595 0.06 1.46 to=0.72,0.06,1.46
*_ElbowShareBone *_Forearm 0.47 0.06 1.46 to=0.5,0.06,1.46
*_Thigh Pelvis 0.09 0 0.97 bare
*_Calf *_Thigh 0.09 0 0.52 bare
*_Foot *_Calf 0.09 0.03 0.06
*_ToeBase *_Foot 0.1 -0.11 0.01 r=0.02
*_ThighTwist01 *_Thigh 0.09 0 0.97 r=0.07
*_ThighTwist02 *_ThighTwist01 0.09 0 0.745 r=0.06 to=0.09,0,0.52
*_CalfTwist01 *_Calf 0.09 0 0.52 r=0.05
*_CalfTwist02 *_CalfTwist01 0.09 0.015 0.29 to=0.09,0.03,0.06
""" + fingers("*_Hand", 0.81, 1.46)

DAZ = """
hip - 0 0 1.05 bare
pelvis hip 0 0 1.07 r=0.13 to=0,0,0.9
abdomenLower hip 0 0.01 1.07 r=0.12
abdomenUpper abdomenLower 0 0 1.15 r=0.12
chestLower abdomenUpper 0 0.01 1.23 r=0.12
chestUpper chestLower 0 0.04 1.36 r=0.13
neckLower chestUpper 0 0.04 1.53
neckUpper neckLower 0 0.03 1.6
head neckUpper 0 0.03 1.64 r=0.09 to=0,0.03,1.8
*Eye head 0.03 -0.06 1.69 r=0.01
lowerJaw head 0 -0.01 1.65 r=0.03 to=0,-0.08,1.6
*Pectoral chestLower 0.03 0 1.33 to=0.1,-0.13,1.3
*Collar chestUpper 0.04 0.03 1.48
*ShldrBend *Collar 0.16 0.05 1.46
*ShldrTwist *ShldrBend 0.25 0.05 1.37
*ForearmBend *ShldrTwist 0.36 0.05 1.26
*ForearmTwist *ForearmBend 0.44 0.01 1.18
*Hand *ForearmTwist 0.54 -0.04 1.08 r=0.03
*ThighBend pelvis 0.08 0 0.96 r=0.07
*ThighTwist *ThighBend 0.1 0 0.75 r=0.06
*Shin *ThighTwist 0.12 0.01 0.51 r=0.05
*Foot *Shin 0.15 0.04 0.07
*Toe *Foot 0.18 -0.1 0.02 r=0.02
*Metatarsals *Foot 0.15 0.03 0.06 r=0.03
""" + fingers("*Hand", 0.59, 1.02, 0.02)

MAKEHUMAN = """
root - 0 0.07 0.92 r=0.08
spine05 root 0 0 0.93 r=0.12
spine04 spine05 0 0.02 1.0 r=0.12
spine03 spine04 0 0.01 1.07 r=0.12
spine02 spine03 0 0.02 1.15 r=0.12
spine01 spine02 0 0.03 1.29 r=0.13
neck01 spine01 0 0.01 1.47
neck02 neck01 0 0 1.51
neck03 neck02 0 -0.01 1.54
head neck03 0 -0.02 1.58 r=0.09 to=0,-0.02,1.74
jaw head 0 -0.05 1.58 r=0.03 to=0,-0.13,1.52
eye.* head 0.03 -0.12 1.63 r=0.01
clavicle.* spine01 0.03 -0.03 1.41
shoulder01.* clavicle.* 0.11 0 1.43
upperarm01.* shoulder01.* 0.18 -0.01 1.39
upperarm02.* upperarm01.* 0.23 -0.01 1.34
lowerarm01.* upperarm02.* 0.35 -0.01 1.2
lowerarm02.* lowerarm01.* 0.41 -0.1 1.14
wrist.* lowerarm02.* 0.47 -0.19 1.08 r=0.03
pelvis.* root 0 0 0.93 r=0.07
upperleg01.* pelvis.* 0.11 0 0.91 r=0.07
upperleg02.* upperleg01.* 0.115 -0.01 0.82 r=0.07
lowerleg01.* upperleg02.* 0.15 -0.03 0.49 r=0.05
lowerleg02.* lowerleg01.* 0.17 -0.02 0.28
foot.* lowerleg02.* 0.19 -0.01 0.07
toe1.* foot.* 0.17 -0.15 0.02 r=0.01
toe3.* foot.* 0.2 -0.14 0.02 r=0.01
toe5.* foot.* 0.23 -0.13 0.02 r=0.01
""" + fingers("wrist.*", 0.52, 1.03, 0.02)

BVH = """
Hips - 0 0 0.98 r=0.13
LowerBack Hips 0 0 0.98 r=0.12
Spine LowerBack 0 0.01 1.1 r=0.12
Spine1 Spine 0 0.01 1.22 r=0.13
Neck Spine1 0 0.01 1.22 r=0.1
Neck1 Neck 0 0 1.33
Head Neck1 0 0.01 1.43 r=0.09 to=0,0.01,1.54
*Shoulder Spine1 0 0.01 1.22
*Arm *Shoulder 0.2 0.02 1.3
*ForeArm *Arm 0.49 0.02 1.3
*Hand *ForeArm 0.68 0.02 1.3 r=0.03
*FingerBase *Hand 0.68 0.02 1.3 r=0.02
*HandIndex1 *FingerBase 0.72 0.02 1.3 r=0.02
*Thumb *Hand 0.68 0.02 1.3 r=0.01 to=0.71,-0.01,1.3
*HipJoint Hips 0 0 0.98
*UpLeg *HipJoint 0.09 -0.04 0.88 r=0.07
*Leg *UpLeg 0.23 -0.04 0.49 r=0.05
*Foot *Leg 0.37 -0.04 0.08
*ToeBase *Foot 0.38 -0.16 0.04 r=0.02
"""

UNREAL = """
root - 0 0 0 bare
pelvis root 0 0.02 0.96 r=0.13
spine_01 pelvis 0 0.02 1.0 r=0.12
spine_02 spine_01 0 0.01 1.06 r=0.12
spine_03 spine_02 0 0.01 1.14 r=0.12
spine_04 spine_03 0 0.02 1.22 r=0.13
spine_05 spine_04 0 0.04 1.41 r=0.13
neck_01 spine_05 0 0.03 1.53
neck_02 neck_01 0 0.02 1.58
head neck_02 0 0.01 1.63 r=0.09 to=0,0.01,1.81
clavicle_* spine_05 0.015 0.02 1.46
upperarm_* clavicle_* 0.19 0.04 1.44
lowerarm_* upperarm_* 0.35 0.04 1.21
hand_* lowerarm_* 0.48 -0.14 1.05 r=0.03
upperarm_twist_01_* upperarm_* 0.243 0.04 1.363
lowerarm_twist_01_* lowerarm_* 0.437 -0.08 1.103
thigh_* pelvis 0.1 0.02 0.94 r=0.07
calf_* thigh_* 0.12 0.02 0.5 r=0.05
foot_* calf_* 0.14 0.04 0.08
ball_* foot_* 0.16 -0.11 0.01 r=0.02
thigh_twist_01_* thigh_* 0.107 0.02 0.79 r=0.07
ik_foot_root root 0 0 0 bare
ik_foot_* ik_foot_root 0.14 0.04 0.08 bare
ik_hand_root root 0 0 0 bare
ik_hand_gun ik_hand_root -0.48 -0.14 1.05 bare
ik_hand_* ik_hand_gun 0.48 -0.14 1.05 bare
""" + fingers("hand_*", 0.52, 0.98, 0.02)

TOY = """
root - 0 0 0 bare
torso root 0 0 0.35 r=0.15 to=0,0,0.7
head torso 0 0 0.7 r=0.2 to=0,0,1.05
arm-* torso 0.2 0 0.65 r=0.05 to=0.25,0,0.35
leg-* root 0.09 0 0.35 r=0.06 to=0.09,0,0
"""

DOG = """
hips - 0 0.3 0.6 r=0.1
back1 hips 0 0.12 0.61 r=0.1
back2 back1 0 -0.06 0.61 r=0.12
back3 back2 0 -0.22 0.61 r=0.12
neck1 back3 0 -0.36 0.63 r=0.07
neck2 neck1 0 -0.44 0.7 r=0.06
head neck2 0 -0.52 0.78 r=0.07 to=0,-0.75,0.74
jaw head 0 -0.57 0.73 r=0.02 to=0,-0.72,0.69
ear.* head 0.05 -0.54 0.84 r=0.01
scapula.* back3 0.05 -0.25 0.63
front1.* scapula.* 0.09 -0.32 0.5
front2.* front1.* 0.09 -0.25 0.33 r=0.03
front3.* front2.* 0.09 -0.27 0.12 r=0.02
front4.* front3.* 0.09 -0.29 0.02 r=0.02 to=0.09,-0.35,0.01
hind1.* hips 0.08 0.33 0.56 r=0.06
hind2.* hind1.* 0.09 0.25 0.35 r=0.03
hind3.* hind2.* 0.09 0.4 0.17 r=0.02
hind4.* hind3.* 0.09 0.38 0.02 r=0.02 to=0.09,0.32,0.01
""" + chain("tail", "hips", (0, 0.4, 0.6), (0, 0.09, -0.01), 5, "r=0.02")

HIPPO = """
hips - 0 0.8 0.95 r=0.48
back1 hips 0 0.3 0.95 r=0.55
back2 back1 0 -0.25 0.95 r=0.52
neck back2 0 -0.85 1.0 r=0.36
head neck 0 -1.2 1.0 r=0.3 to=0,-1.85,0.85
rump hips 0 0.82 0.95 r=0.45 to=0,1.15,0.95
front1.* back2 0.4 -0.6 0.85 r=0.18
front2.* front1.* 0.43 -0.52 0.48 r=0.14
front3.* front2.* 0.43 -0.6 0.18 r=0.13 to=0.43,-0.6,0
hind1.* hips 0.4 0.8 0.88 r=0.2
hind2.* hind1.* 0.43 0.68 0.5 r=0.14
hind3.* hind2.* 0.43 0.82 0.2 r=0.13 to=0.43,0.82,0
"""

RAPTOR = """
hips - 0 0 1.0 r=0.18
back hips 0 -0.25 1.03 r=0.18
ribs back 0 -0.5 1.05 r=0.16
neck1 ribs 0 -0.75 1.1 r=0.08
neck2 neck1 0 -0.9 1.25 r=0.07
skull neck2 0 -1.0 1.42 r=0.1 to=0,-1.45,1.38
jaw skull 0 -1.05 1.35 r=0.04 to=0,-1.4,1.28
arm1.* ribs 0.14 -0.65 0.95
arm2.* arm1.* 0.18 -0.58 0.75
arm3.* arm2.* 0.18 -0.78 0.68 r=0.02 to=0.18,-0.88,0.58
leg1.* hips 0.17 0 0.97 r=0.12
leg2.* leg1.* 0.2 -0.2 0.62 r=0.06
leg3.* leg2.* 0.2 0.08 0.3
leg4.* leg3.* 0.2 0 0.03 to=0.2,-0.22,0.02
""" + chain("tail", "hips", (0, 0.2, 1.0), (0, 0.25, 0), 6, "r=0.07")

WINGS = chain("*Wing", "Spine2", (0.06, 0.13, 1.4), (0.35, 0.1, 0.1), 3)
SWORD = "Sword RightHand -0.8 0.06 1.42 r=0.02 to=-0.8,-1.0,1.42\n"
TAIL = chain("Tail", "Hips", (0, 0.12, 0.95), (0, 0.14, -0.05), 6, "r=0.03")
CAPE = chain("Cape", "Spine2", (0, 0.15, 1.45), (0, 0.03, -0.25), 5)
SNAKE = chain("link", "-", (0, 1, 0.05), (0, -0.1, 0), 20, "r=0.04")
SPIDER = "body - 0 0 0.3 r=0.15 to=0,-0.25,0.3\nbelly body 0 0.1 0.3 r=0.2 to=0,0.55,0.35\n" + "".join(
    f"a{k}.* body 0.1 {0.3 * y - 0.08} 0.3 r=0.02\nb{k}.* a{k}.* 0.4 {y} 0.5 r=0.02\n"
    f"c{k}.* b{k}.* 0.65 {1.6 * y} 0.3 r=0.02 to=0.75,{1.9 * y},0\n"
    for k, y in enumerate((-0.35, -0.12, 0.1, 0.33))
)

_MIXAMO = ("Hips Head", "*Arm *ForeArm *Hand", "*UpLeg *Leg *Foot", ("Left", "Right"))
CONVENTIONS = {
    "mixamo": Convention(MIXAMO, *_MIXAMO),
    "demon": Convention(MIXAMO + WINGS + TAIL + CAPE + SWORD, *_MIXAMO),
    "bvh": Convention(BVH, *_MIXAMO),
    "vrm": Convention(
        VRM,
        "J_Bip_C_Hips J_Bip_C_Head",
        "J_Bip_*_UpperArm J_Bip_*_LowerArm J_Bip_*_Hand",
        "J_Bip_*_UpperLeg J_Bip_*_LowerLeg J_Bip_*_Foot",
    ),
    "biped": Convention(
        BIPED,
        "Bip01_Pelvis Bip01_Head",
        "Bip01_*_UpperArm Bip01_*_Forearm Bip01_*_Hand",
        "Bip01_*_Thigh Bip01_*_Calf Bip01_*_Foot",
    ),
    "character_creator": Convention(
        CHARACTER_CREATOR, "Hip Head", "*_Upperarm *_Forearm *_Hand", "*_Thigh *_Calf *_Foot"
    ),
    "daz": Convention(DAZ, "hip head", "*ShldrBend *ForearmBend *Hand", "*ThighBend *Shin *Foot", ("l", "r")),
    "makehuman": Convention(
        MAKEHUMAN, "root head", "upperarm01.* lowerarm01.* wrist.*", "upperleg01.* lowerleg01.* foot.*"
    ),
    "unreal": Convention(
        UNREAL, "pelvis head", "upperarm_* lowerarm_* hand_*", "thigh_* calf_* foot_*", ("l", "r")
    ),
    "toy": Convention(TOY, "torso head", "arm-*", "leg-*", ("left", "right")),
    "raptor": Convention(RAPTOR, "hips skull", "arm1.* arm2.* arm3.*", "leg1.* leg2.* leg3.*"),
    "dog": Convention(
        DOG,
        "hips head",
        "front1.* front2.* front3.*",
        "hind1.* hind2.* hind3.*",
        arm_parts=("front_thigh", "front_shin", "front_foot"),
    ),
}
