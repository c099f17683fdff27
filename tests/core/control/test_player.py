from dataclasses import replace

import numpy as np
import pytest

from deadweight.core.control.fall_context import FallContext
from deadweight.core.control.player import Player
from deadweight.core.control.servo import motor_commands
from deadweight.core.control.signals import GAIN, TICK, Command, FallState, Observation
from deadweight.core.dynamics.acting import Release
from deadweight.core.dynamics.articulation import MotionState
from deadweight.core.model.ragdoll import Ragdoll
from tests.core.articulations import at, chain

STRAIGHT = np.zeros((2, 3))


@pytest.fixture
def seen():
    state = MotionState.still(chain().posed(at(), STRAIGHT))
    release = Release(state, None, Ragdoll(), np.ones(3), np.ones(3), STRAIGHT, "seed")
    return Observation(FallContext(chain(), release), 0.0, state, np.zeros(3), np.array([0, 0, -9.81]))


def test_a_limp_joint_gets_no_torque(seen):
    assert not motor_commands(seen, Command.limp(STRAIGHT + 0.5))[1].any()


@pytest.mark.parametrize("axis", range(3))
def test_a_muscle_turns_only_the_motor_of_its_axis_towards_the_target(seen, axis):
    target = 0.2 * np.eye(3)[[axis]]
    speeds, torques = motor_commands(seen, Command.limp(STRAIGHT).driving([1], target, 0.5, gain=GAIN))
    assert np.allclose(speeds, [np.zeros(3), GAIN * target[0]])
    assert torques == pytest.approx([0, 0.5 * seen.context.loads[1]])


def test_friction_only_brakes(seen):
    speeds, torques = motor_commands(seen, replace(Command.limp(STRAIGHT + 0.5), friction=np.ones(2)))
    assert not speeds.any()
    assert torques == pytest.approx(seen.context.weights)


def test_a_new_player_goes_on_from_a_stored_state_as_the_first_would(seen):
    player, state = Player(seen.context), FallState()
    for tick in range(100):
        _, state = player.update(replace(seen, age=tick * TICK), state)
    assert state != FallState()
    later, stored = replace(seen, age=100 * TICK), FallState.from_row(state.as_row())
    assert Player(seen.context).update(later, stored)[1] == player.update(later, state)[1]
