"""Small articulations and jobs for the tests of the motion layer."""

import numpy as np

from deadweight.core.anatomy import JointKind
from deadweight.core.dynamics.articulation import Articulation, Joint, MotionState, RigidBody
from deadweight.core.dynamics.job import Environment, Obstacle, SimInput, SimJob, SimResult
from deadweight.core.math.transforms import CORNERS, translation

ENVIRONMENT = Environment(np.array([1 / 24]), np.array([[0, 0, -9.81]]))


def at(x=0.0, y=0.0, z=0.0):
    return translation(np.array([x, y, z], float))


def cube(mass=1.0):
    return RigidBody("BOX", CORNERS * 0.1, mass, (("friction", 0.5),))


def chain(count=3):
    """Cubes in a column, each 0.3 m above the last and heavier than it."""
    limits = np.full(3, 1.0)
    joints = (
        Joint(index, index + 1, at(z=0.15), at(z=-0.15), -limits, limits, kind=JointKind.SPINE)
        for index in range(count - 1)
    )
    return Articulation(tuple(cube(1.0 + index) for index in range(count)), tuple(joints))


def job(x=0.0, obstacles=(), frames=10):
    moving = SimInput(Articulation((cube(),)), MotionState.still(at(x)[None]))
    fixed = tuple(Obstacle(Articulation((cube(),)), pose[None, None]) for pose in obstacles)
    return SimJob((moving,), fixed, ENVIRONMENT, frames)


class Sliding:
    """Stands in for the physics: every body slides 0.1 m along X on each of five frames, and then rests."""

    def __init__(self):
        self.jobs = []

    def simulate(self, jobs):
        return [self._slide(each) for each in jobs]

    def _slide(self, sim_job):
        self.jobs.append(sim_job)
        moves = np.array([at(0.1 * step) for step in range(min(sim_job.frames, 5) + 1)])[:, None]
        tracks = [moves @ each.state.poses for each in sim_job.inputs]
        return SimResult(tracks, [np.zeros((1, 0))] * len(tracks))
