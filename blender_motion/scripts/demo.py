"""The main job: a mannequin walks along a curve, waves and jogs on. Leaves demo.blend and demo.png in a folder."""

import sys
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

import blender_motion
from blender_motion import api
from blender_motion.scene.curve import add_curve
from blender_motion.scripts.ending import run_and_exit
from blender_motion.ui.properties import settings_of

STRIPS = [api.Strip("walk", 1, 96), api.Strip("wave", 97, 168), api.Strip("jog", 169, 240)]


def stage() -> tuple[Scene, Object]:
    """The shot, lit, and seen by a camera."""
    bpy.ops.wm.read_homefile(use_empty=True)
    blender_motion.register()
    scene, x = bpy.context.scene, np.linspace(-4.6, 4.6, 60)
    assert scene and scene.collection
    armature = api.add_mannequin()
    path = add_curve(scene.collection, np.column_stack([x, 1.3 * np.sin(x * 0.68), 0 * x]), 1.2)
    assert isinstance(path.data, bpy.types.Curve)
    path.data.bevel_depth, settings_of(armature).path = 0.015, path
    for strip in STRIPS:
        settings_of(armature).add_strip(strip.prompt, strip.start, strip.end)
    api.generate(armature, STRIPS, path=path)
    scene.frame_end = STRIPS[-1].end

    bpy.ops.mesh.primitive_plane_add(size=200)
    bpy.ops.object.light_add(type="SUN", rotation=(0.7, 0.3, 0))
    getattr(bpy.context.object, "data").energy = 3
    place = Vector((0, -14.5, 4.2))
    bpy.ops.object.camera_add(
        location=place, rotation=(Vector((0, 0, 0.8)) - place).to_track_quat("-Z", "Y").to_euler()
    )
    scene.camera, scene.world = bpy.context.object, bpy.data.worlds.new("World")
    scene.render.resolution_x, scene.render.resolution_y = 1200, 400
    assert bpy.context.view_layer
    bpy.context.view_layer.objects.active = armature
    return scene, armature


def render_poses(scene: Scene, body: Object, path: Path) -> None:
    """Many moments of the shot in one picture. Cycles needs no GPU and no display."""
    assert scene.collection and scene.cycles
    for frame in (*range(1, 90, 14), 135, *range(184, 241, 9)):
        scene.frame_set(frame)
        mesh = bpy.data.meshes.new_from_object(body.evaluated_get(bpy.context.evaluated_depsgraph_get()))
        scene.collection.objects.link(bpy.data.objects.new("Pose", mesh))
    body.hide_render = True
    setattr(scene.render, "engine", "CYCLES")
    scene.cycles.samples, scene.cycles.use_denoising, scene.render.filepath = 16, False, str(path)
    bpy.ops.render.render(write_still=True)


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    scene, armature = stage()
    bpy.ops.wm.save_as_mainfile(filepath=str(out / "demo.blend"))
    render_poses(scene, armature.children[0], out / "demo.png")
    blender_motion.unregister()
    print(f"Wrote demo.blend and demo.png to {out}")


if __name__ == "__main__":
    run_and_exit(lambda: main(Path(sys.argv[1])))
