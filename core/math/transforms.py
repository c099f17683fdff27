"""Rotations and 4×4 transforms as numpy arrays. Most functions take any leading dimensions."""

import math

import numpy as np

from .vectors import TINY, Array, angle_between, cross, length, norm, reject, unit

CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)  # of a cube
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_IDENTITY = np.eye(3)
_CROSS = np.cross(_IDENTITY, _IDENTITY[:, None]).reshape(3, 9)
_COFACTOR_TERMS = (
    (_NEXT[:, None], _NEXT),
    (_LAST[:, None], _LAST),
    (_NEXT[:, None], _LAST),
    (_LAST[:, None], _NEXT),
)
SAME_SIZE = 1e-4  # as a share of the size


def transposed(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)


def turned(rotations: Array, vectors: Array) -> Array:
    return (rotations @ vectors[..., None])[..., 0]


def moved(matrices: Array, points: Array) -> Array:
    return turned(matrices[..., :3, :3], points) + matrices[..., :3, 3]


def compose(rotations: Array, positions: Array) -> Array:
    first, second = rotations.shape[:-2], positions.shape[:-1]
    matrices = np.zeros((*(first if first == second else np.broadcast_shapes(first, second)), 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = rotations, positions, 1
    return matrices


def translation(offsets: Array) -> Array:
    return compose(np.eye(3), offsets)


def determinants(matrices: Array) -> Array:
    """Of the 3×3 parts. LAPACK is slow over many small matrices."""
    x, y, z = (matrices[..., row, :3] for row in range(3))
    return np.asarray(np.einsum("...i,...i", x, cross(y, z)))


def inverted(matrices: Array) -> Array:
    """The inverses. For a bone that an animator has scaled to nothing, one that does no harm."""
    first, second, third, fourth = (matrices[..., rows, columns] for rows, columns in _COFACTOR_TERMS)
    cofactors = first * second - third * fourth
    volumes = np.einsum("...i,...i", cofactors[..., 0, :], matrices[..., 0, :3])[..., None, None]
    is_flat = volumes == 0
    basis = np.where(is_flat, _IDENTITY, transposed(cofactors) / (volumes + is_flat))
    return compose(basis, -turned(basis, matrices[..., :3, 3]))


def rigid(matrices: Array) -> Array:
    """The nearest transforms with no scale, shear or mirroring."""
    given = matrices[..., :3, :3]
    # Negating all three axes undoes a mirror and leaves angles about those axes as they were.
    sizes = np.cbrt(determinants(given))
    near = given / np.where(sizes == 0, 1, sizes)[..., None, None]
    # Most are only rounded, which one step of Newton's method mends in a tenth of the time of an SVD.
    errors = transposed(near).copy() @ near - _IDENTITY
    rotations = near - near @ (0.5 * errors)
    if (is_uneven := np.einsum("...ij,...ij", errors, errors) > 1e-9).any():
        left, _, right = np.linalg.svd(given[is_uneven])
        nearest = left @ right
        rotations[is_uneven] = nearest * np.sign(np.linalg.det(nearest))[..., None, None]
    return compose(rotations, matrices[..., :3, 3])


def decompose(matrices: Array) -> tuple[Array, Array, Array]:
    """Positions, rotations and scales, split the way that Blender splits them."""
    basis = matrices[..., :3, :3]
    scales = length(transposed(basis)) * np.where(determinants(basis) < 0, -1.0, 1.0)[..., None]
    return matrices[..., :3, 3], basis / np.where(scales == 0, 1, scales)[..., None, :], scales


def cross_matrix(vectors: Array) -> Array:
    """The matrices that take b to `vector × b`."""
    return (vectors @ _CROSS).reshape(*vectors.shape, 3)


def from_rotation_vectors(vectors: Array) -> Array:
    angles = np.maximum(length(vectors), TINY)[..., None, None]
    axes = cross_matrix(vectors) / angles
    return _IDENTITY + np.sin(angles) * axes + (1 - np.cos(angles)) * (axes @ axes)


def to_quaternions(rotations: Array) -> Array:
    """Unit quaternions as w, x, y, z, with w never negative."""
    trace = np.trace(rotations, axis1=-2, axis2=-1)
    products = np.empty((*trace.shape, 4, 4))
    products[..., 1:, 1:] = rotations + transposed(rotations) + (1 - trace)[..., None, None] * np.eye(3)
    products[..., 0, 0] = 1 + trace
    products[..., 0, 1:] = products[..., 1:, 0] = (rotations - transposed(rotations))[
        ..., (2, 0, 1), (1, 2, 0)
    ]
    # Each row is the quaternion times one of its components; the largest is the most exact.
    best = np.diagonal(products, axis1=-2, axis2=-1).argmax(-1)
    quaternions = unit(np.take_along_axis(products, best[..., None, None], -2)[..., 0, :])
    return np.where(quaternions[..., :1] < 0, -quaternions, quaternions)


def to_rotation_vectors(rotations: Array) -> Array:
    axes = rotations[..., _LAST, _NEXT] - rotations[..., _NEXT, _LAST]  # twice the angle's sine long
    sines, cosines = length(axes), rotations[..., 0, 0] + rotations[..., 1, 1] + rotations[..., 2, 2] - 1
    vectors = axes * (np.arctan2(sines, cosines) / np.maximum(sines, TINY))[..., None]
    if (is_far := cosines < -1).any():  # Towards half a turn the sine says too little about the axis.
        quaternions = to_quaternions(rotations[is_far])
        angles = 2 * np.arctan2(length(quaternions[..., 1:]), quaternions[..., 0])
        vectors[is_far] = unit(quaternions[..., 1:]) * angles[..., None]
    return vectors


def without_flips(quaternions: Array) -> Array:
    """The same rotations, each on the side of the one before it along the first axis."""
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(-1) < 0, -1.0, 1.0)
    return np.concatenate([quaternions[:1], quaternions[1:] * np.cumprod(flips, axis=0)[..., None]])


def to_angles(rotations: Array) -> Array:
    """The angles x, y, z of `Rz @ Ry @ Rx`."""
    x = np.arctan2(rotations[..., 2, 1], rotations[..., 2, 2])
    y = np.arcsin(np.minimum(np.maximum(-rotations[..., 2, 0], -1), 1))
    return np.stack([x, y, np.arctan2(rotations[..., 1, 0], rotations[..., 0, 0])], -1)


def from_angles(angles: Array) -> Array:
    (sx, sy, sz), (cx, cy, cz) = np.sin(angles.T), np.cos(angles.T)
    columns = (
        (cy * cz, cy * sz, -sy),
        (sx * sy * cz - cx * sz, sx * sy * sz + cx * cz, sx * cy),
        (cx * sy * cz + sx * sz, cx * sy * sz - sx * cz, cx * cy),
    )
    return np.array(columns).T


def blend(first: Array, second: Array, share: float | Array) -> Array:
    """The transforms that lie `share` of the way from the first to the second."""
    position, rotation, scale = decompose(first)
    far_position, far_rotation, far_scale = decompose(second)
    turn = from_rotation_vectors(share * to_rotation_vectors(far_rotation @ transposed(rotation)))
    basis = turn @ rotation * (scale + share * (far_scale - scale))[..., None, :]
    return compose(basis, position + share * (far_position - position))


def between(first: Array, second: Array, share: float | Array) -> Array:
    """The rotations that lie `share` of the way from the first to the second."""
    turn = to_rotation_vectors(second @ transposed(first))
    return from_rotation_vectors(np.asarray(share)[..., None] * turn) @ first


def turned_about_z(yaw: float | Array) -> Array:
    sines, cosines, result = np.sin(yaw), np.cos(yaw), np.zeros((*np.shape(yaw), 3, 3))
    result[..., 0, 0] = result[..., 1, 1] = cosines
    result[..., 1, 0], result[..., 0, 1], result[..., 2, 2] = sines, -sines, 1
    return result


def yaw_of(orientation: Array) -> float:
    """The turn about the vertical that is nearest to this orientation."""
    return math.atan2(orientation[1, 0] - orientation[0, 1], orientation[0, 0] + orientation[1, 1])


def turn_between(start: Array, end: Array) -> float:
    """The angle about the vertical from one level direction to another."""
    return math.atan2(float(cross(start, end)[2]), float(start[:2] @ end[:2]))


def smoothstep(share: float | Array) -> Array:
    clipped = min(max(share, 0.0), 1.0) if isinstance(share, float) else np.minimum(np.maximum(share, 0), 1)
    return np.asarray(clipped * clipped * (3 - 2 * clipped))


def basis(x: Array, *wanted_y: Array) -> Array:
    """Return a rotation whose first column is along `x`.

    Its second column is nearest to the first of `wanted_y` that is not almost parallel to `x`.
    """
    x = unit(x) if norm(x) > TINY else np.array([0.0, 0.0, 1.0])
    across = (reject(unit(wish), x) for wish in (*wanted_y, *np.eye(3)))
    y = unit(next(candidate for candidate in across if norm(candidate) > 0.2))
    return np.array([x, y, cross(x, y)]).T


def rotation(axis: Array, angle: float) -> Array:
    return from_rotation_vectors(unit(axis) * angle)


def swing(start: Array, end: Array, half_turn_axis: Array) -> Array:
    """Return the shortest rotation from one direction to another.

    If they are nearly opposite, turn about `half_turn_axis` first.
    """
    angle = angle_between(start, end)
    if angle > 2.5:
        return swing(-start, end, half_turn_axis) @ rotation(half_turn_axis, math.pi)
    return rotation(cross(start, end), angle)


def scales(matrices: Array) -> Array:
    return np.linalg.norm(matrices[..., :3, :3], axis=-2)


def is_resized(matrices: Array) -> bool:
    sizes = scales(matrices)
    return bool((np.ptp(sizes, axis=0) > SAME_SIZE * sizes.max(0)).any())


def about(rotations: Array, pivots: Array) -> Array:
    """The transforms that rotate about these points."""
    return compose(rotations, pivots - turned(rotations, pivots))


def aimed_rotations(starts: Array, ends: Array) -> Array:
    """The least rotations from unit vectors to others."""
    axes = ends[..., :, None] * starts[..., None, :]
    axes = axes - transposed(axes)
    return np.eye(3) + axes + axes @ axes / np.maximum(1 + (starts * ends).sum(-1), 1e-9)[..., None, None]
