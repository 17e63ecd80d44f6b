"""A small ray caster: colour, exact depth and instance masks of a room, through a pinhole."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import ndimage

from spatialboard_evaluator.authoring.demo.rooms import COLOURS, Room, RoomObject
from spatialboard_evaluator.authoring.demo.solids import Array, Solid, Triple, turn

CEILING = 4.5
# Patterns are square, repeat, and have this many texels per side and per metre.
TEXELS, TEXELS_PER_METRE = 1024, 64
SHADOW_TEXELS = 256


@dataclass(frozen=True, eq=False)
class PosedCamera:
    width: int
    height: int
    intrinsics: tuple[float, float, float, float]
    # 4×4, camera to world.
    pose: Array

    def pixels(self, points: Array) -> tuple[Array, Array]:
        """The (x, y) pixels of world points (n, 3), and their z."""
        local = (points - self.pose[:3, 3]) @ self.pose[:3, :3]
        return local[:, :2] / local[:, 2:] * self.intrinsics[:2] + self.intrinsics[2:], local[:, 2]


@dataclass(frozen=True, eq=False)
class View:
    # (3, h, w), from 0 to 1.
    colour: Array
    depth: Array
    mask: Array
    # (3, h, w), in the world.
    points: Array


def look_at(eye: Triple, target: Triple, roll: float = 0.0) -> Array:
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    pose = np.eye(4)
    cos, sin = np.cos(roll), np.sin(roll)
    down = np.cross(forward, right)
    pose[:3] = np.stack([cos * right + sin * down, cos * down - sin * right, forward, eye], axis=1)
    return pose


def render(room: Room, camera: PosedCamera) -> View:
    fx, fy, cx, cy = camera.intrinsics
    across = ((np.arange(camera.width) - cx) / fx).astype(np.float32)
    down = ((np.arange(camera.height) - cy) / fy).astype(np.float32)[:, None]
    axes = camera.pose[:3, :3].astype(np.float32)[..., None, None]
    # These rays have z = 1 in the camera's frame, so the number of ray lengths is the depth.
    rays = axes[:, 0] * across + (axes[:, 1] * down + axes[:, 2])
    eye = camera.pose[:3, 3].astype(np.float32)
    depth, colour = _empty_room(room, eye, rays)
    mask = np.zeros(depth.shape, np.uint8)
    for number, thing in enumerate(room.things, start=1):
        for solid in thing.solids:
            rows, columns = _window(solid, camera)
            part = rays[:, rows, columns]
            flat = part.reshape(3, -1)
            reached, normals = solid.hit(eye, flat)
            nearer = reached < depth[rows, columns].ravel()
            seen = nearer.reshape(part.shape[1:])
            depth[rows, columns][seen] = reached[nearer]
            mask[rows, columns][seen] = number
            points = eye[:, None] + flat[:, nearer] * reached[nearer]
            shade = _shade(room, thing, points, normals[:, nearer], flat[:, nearer])
            colour[:, rows, columns][:, seen] = shade
    colour *= np.float32(room.brightness)
    return View(colour.clip(0, 1), depth, mask, eye[:, None, None] + rays * depth)


def _window(solid: Solid, camera: PosedCamera) -> tuple[slice, slice]:
    """The rows and columns that can show the solid."""
    pixels, z = camera.pixels(solid.corners)
    if z.min() <= 0:
        return slice(None), slice(None)
    left, top = np.maximum(pixels.min(0), 0).astype(int)
    right, bottom = np.maximum(pixels.max(0) + 2, 0).astype(int)
    return slice(top, bottom), slice(left, right)


def _empty_room(room: Room, eye: Array, rays: Array) -> tuple[Array, Array]:
    """The depth and colour of the empty room."""
    half = np.array([room.half_width, room.half_width, CEILING / 2], np.float32)[:, None, None]
    middle = (np.array([0, 0, CEILING / 2], np.float32) - eye)[:, None, None]
    with np.errstate(divide="ignore"):
        reach = (middle + np.copysign(half, rays)) / rays
    depth = reach.min(0)
    x, y, z = eye[:, None, None] + rays * depth
    floor, across_x = reach[2] == depth, reach[0] == depth
    along = np.where(floor, x, np.where(across_x, y + 5, x))
    shift = np.float32(room.offset + 16)
    grey = _patterns().take(
        floor * TEXELS**2 + _texel(along + shift) * TEXELS + _texel(np.where(floor, y, z) + shift)
    )
    scale = np.float32((SHADOW_TEXELS - 1) / (2 * room.half_width))
    row, column = (((value + half[0]) * scale).astype(np.int32) for value in (x, y))
    grey *= _shadows(room).take(row * SHADOW_TEXELS + column, mode="clip")
    tints = (room.tints * np.array([[0.8], [0.95], [1]], np.float32)).T
    return depth, tints.take(np.where(floor, 2, ~across_x), axis=1) * grey


def _texel(metres: Array) -> Array:
    return (metres * TEXELS_PER_METRE).astype(np.int32) & (TEXELS - 1)


@cache
def _patterns() -> Array:
    """(2, TEXELS, TEXELS) of grey: wallpaper with panels on it, and speckled floor tiles."""
    random = np.random.default_rng(0)
    tile = TEXELS_PER_METRE // 2
    tiles = np.kron(random.uniform(0.6, 0.85, (TEXELS // tile,) * 2), np.ones((tile, tile)))
    tiles[::tile], tiles[:, ::tile] = 0.4, 0.4
    wall = np.full((TEXELS, TEXELS), 0.8)
    for pattern, count, largest in ((wall, 1400, 48), (tiles, 3500, 11)):
        for _ in range(count):
            row, column = random.integers(0, TEXELS, 2)
            rows, columns = random.integers(4, largest, 2)
            pattern[row : row + rows, column : column + columns] = random.uniform(0.35, 1)
    smooth: Array = ndimage.gaussian_filter(np.stack([wall, tiles]), (0, 0.8, 0.8), mode="wrap")
    return smooth.astype(np.float32)


@lru_cache(maxsize=4)
def _shadows(room: Room) -> Array:
    """How much light reaches each spot of the floor: a soft patch lies under every thing."""
    line = np.linspace(-room.half_width, room.half_width, SHADOW_TEXELS, dtype=np.float32)
    light = np.ones((SHADOW_TEXELS, SHADOW_TEXELS), np.float32)
    for thing in room.things:
        x, y = (np.exp(-(((line - at) / (1.4 * thing.reach)) ** 2)) for at in thing.place)
        light *= 1 - 0.7 * np.outer(x, y)
    return light


def _shade(room: Room, thing: RoomObject, points: Array, normals: Array, rays: Array) -> Array:
    """Colours (3, n). The pattern is fixed in the thing, so it looks the same from every side."""
    solid = thing.solids[0]
    u, v, w = turn(solid.yaw).T @ (points - np.array(solid.centre, np.float32)[:, None])
    pattern = _patterns()[0, _texel(3 * u + 2 * w + 8), _texel(3 * v - 2 * w + 8)]
    light = (0.62 + 0.42 * (room.sun @ normals)) * (0.62 + 0.5 * pattern)
    colour: Array = np.array(COLOURS[thing.colour], np.float32)[:, None] * light
    if thing.shiny:
        rays = rays / np.sqrt((rays * rays).sum(0))
        mirrored = rays - 2 * (rays * normals).sum(0) * normals
        colour += 0.5 * np.sin(7 * mirrored[0] + 5 * mirrored[1] + 9 * mirrored[2]).clip(0) ** 6
    return colour
