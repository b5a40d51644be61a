"""Things to put in a scene."""

import bpy
import numpy as np


def import_rig(path):
    if path.suffix == ".glb":
        bpy.ops.import_scene.gltf(filepath=str(path))
    elif path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    else:
        bpy.ops.import_anim.bvh(filepath=str(path), axis_up="Z", axis_forward="Y")
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = 24, 1
    return next((owner for owner in bpy.context.scene.objects if owner.type == "ARMATURE"), None)


def link(name, data=None, location=(0, 0, 0)):
    owner = bpy.data.objects.new(name, data)
    owner.location = location
    bpy.context.scene.collection.objects.link(owner)
    return owner


def curve_through(points, kind="POLY", cyclic=False):
    data = bpy.data.curves.new("Path", "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new(kind)
    if kind == "BEZIER":
        spline.bezier_points.add(len(points) - 1)
        for knot, point in zip(spline.bezier_points, points, strict=True):
            knot.co, knot.handle_left_type, knot.handle_right_type = point, "AUTO", "AUTO"
    else:
        spline.points.add(len(points) - 1)
        for knot, point in zip(spline.points, points, strict=True):
            knot.co = (*point, 1)
        spline.use_endpoint_u, spline.order_u = not cyclic, 4
    spline.use_cyclic_u = cyclic
    return link("Path", data)


def s_curve(length):
    t = np.linspace(0, 1, 400)
    points = np.column_stack([0.13 * np.sin(2 * np.pi * t), -t, 0 * t])
    return points * length / np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
