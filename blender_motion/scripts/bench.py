"""The twin of `motion-backend bench`: from the API and from the operator to keys on a rig, beside the same baseline."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object

import blender_motion
from blender_motion import api
from blender_motion.client.backend import backend
from blender_motion.pipeline.job import Job
from blender_motion.pipeline.request import Request
from blender_motion.scene.curve import add_curve
from blender_motion.scripts.ending import run_and_exit
from blender_motion.ui import session
from blender_motion.ui.properties import settings_of
from motion_backend.benchmark.memory import PeakMemory
from motion_backend.benchmark.method import SECONDS, baseline_seconds, fresh_text, median_seconds, row, winding_path

FEATURES = ("one strip", "many strips", "path", "pins", "redo", "pair", "Rigify on a path")


def request_for(feature: str, seconds: float, armature: Object, partner: Object) -> Request:
    """With new prompts and a new seed."""
    assert bpy.context.collection
    last, count = round(24 * seconds), 1 if feature == "one strip" else max(round(seconds / 5), 2)
    edges = np.linspace(0, last, count + 1).round().astype(int).tolist()
    strips = [api.Strip(fresh_text(feature == "pair"), edges[n] + 1, edges[n + 1]) for n in range(count)]
    request = Request(armature, strips, seed=int.from_bytes(os.urandom(3)))
    if "path" in feature:
        return replace(request, path=add_curve(bpy.context.collection, winding_path(seconds), 1.0))
    if feature == "pins":
        target = bpy.data.objects.new("Target", None)
        bpy.context.collection.objects.link(target)
        target.location = (0, -1.2, 1.1)
        return replace(request, pins=[api.Pin("right_hand", target, 30, 44)])
    if feature == "redo":
        api.generate(armature, strips)
        again = [replace(strip, locked=n != count // 2) for n, strip in enumerate(strips)]
        return replace(request, strips=again)
    return replace(request, partner=partner) if feature == "pair" else request


def through_api(request: Request) -> None:
    options = {name: getattr(request, name) for name in ("path", "seed", "pins", "partner")}
    api.generate(request.armature, request.strips, **options)


def in_stages(request: Request) -> list[float]:
    """Reading the scene, sampling and retargeting, and writing keys."""
    marks = [time.perf_counter()]
    job = Job(request)
    for stage in (job.call.result, job.finish):
        marks.append(time.perf_counter())
        stage()
    return np.diff([*marks, time.perf_counter()]).tolist()


def through_operator(request: Request) -> list[float]:
    """The whole time, and the longest that Blender's thread was held."""
    settings = settings_of(request.armature)
    settings.strips.clear()
    for strip in request.strips:
        settings.add_strip(strip.prompt, strip.start, strip.end).locked = strip.locked
    settings.path, settings.seed = request.path, request.seed
    assert bpy.context.view_layer
    bpy.context.view_layer.objects.active = request.armature
    marks = [time.perf_counter()]
    getattr(bpy.ops, "motion_prior").generate()
    marks.append(time.perf_counter())
    while session.poll():
        time.sleep(0.002)
        marks.append(time.perf_counter())
    marks.append(time.perf_counter())
    return [marks[-1] - marks[0], float(np.diff(marks).max())]


def registering_ms() -> str:
    """Imports included, so in a new process."""
    code = "import bpy, numpy, os, time; t = time.perf_counter(); import blender_motion; blender_motion.register(); "
    code += "print(round(1000 * (time.perf_counter() - t)), flush=True); os._exit(0)"
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()[-1]


def main() -> None:
    print(f"Registering: {registering_ms()} ms")
    blender_motion.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    mannequin, partner = api.add_mannequin(), api.add_mannequin()
    partner.location, partner.rotation_euler = (0, -1.5, 0), (0, 0, np.pi)
    started = time.perf_counter()
    backend.call({}, len).result()
    print(f"Starting the backend on {backend.device}: {time.perf_counter() - started:.1f} s")

    def prepared(feature: str, seconds: float) -> Request:
        """In a scene that Blender has evaluated, as it has before a user can click."""
        bpy.data.batch_remove([*bpy.data.actions, *(o for o in bpy.data.objects if o.type in ("CURVE", "EMPTY"))])
        if "Rigify" in feature and "rig" not in bpy.data.objects:
            bpy.ops.preferences.addon_enable(module="rigify")
            getattr(bpy.ops.object, "armature_human_metarig_add")()
            getattr(bpy.ops.pose, "rigify_generate")()
        request = request_for(feature, seconds, bpy.data.objects["rig"] if "Rigify" in feature else mannequin, partner)
        bpy.context.evaluated_depsgraph_get()
        return request

    def medians(feature: str, measure: Callable[[Request], list[float]]) -> list[float]:
        return [
            statistics.median(times) for times in zip(*(measure(prepared(feature, 10)) for _ in range(7)), strict=True)
        ]

    baseline, times, stages = baseline_seconds("auto"), {}, []
    print(f"Baseline: {1000 * baseline:.0f} ms\n\n{row('api.generate, ms', [f'{s} s' for s in SECONDS], header=True)}")
    assert backend.process
    with PeakMemory(backend.process.pid) as in_backend, PeakMemory() as in_blender:
        for feature in FEATURES:
            times[feature] = [median_seconds(prepared, through_api, feature, seconds) for seconds in SECONDS]
            print(row(feature, times[feature]), flush=True)
            if "path" in feature or feature == "redo":
                stages.append(row(feature, medians(feature, in_stages) + medians(feature, through_operator)))
    print("\n" + row("10 s, ms", ["read", "sample and retarget", "write", "operator", "longest block"], header=True))
    print("\n".join(stages))
    print(f"\nTwo strips on a path in 10 s: {baseline / times['path'][1]:.0f} times the baseline's speed")
    print(f"Peak memory: {in_backend.megabytes} MB in the backend, {in_blender.megabytes} MB in Blender")
    blender_motion.unregister()


if __name__ == "__main__":
    run_and_exit(main)
