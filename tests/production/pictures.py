"""Small renders of the shot's silhouette."""

import bpy
import numpy as np


def aim_camera(scene, engine="CYCLES"):
    scene.camera = camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.location, camera.rotation_euler = (3.2, -0.2, 0.9), (np.pi / 2, 0, np.pi / 2)
    bpy.data.objects["Floor"].hide_render = True
    settings = scene.render
    settings.engine, settings.film_transparent = engine, True
    settings.resolution_x = settings.resolution_y = 64
    settings.image_settings.color_mode = "RGBA"
    scene.cycles.samples, scene.cycles.use_denoising = 16, False


def render(path):
    bpy.context.scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return path


def pixels(path):
    """How much of each pixel the body covers."""
    image = bpy.data.images.load(str(path))
    found = np.array(image.pixels)[3::4]
    bpy.data.images.remove(image)
    return found


def differ(first, second):
    return np.abs(pixels(first) - pixels(second)).max() > 0.15
