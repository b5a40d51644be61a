"""Makes the backend's private environment, one subprocess after another. It is polled, and can be run again."""

import subprocess
import sys

import bpy

from ..core.errors import MotionError
from .launch import Launch, bundled_wheel, installed_stamp, log_path, private_environment, python_in
from .torch_build import torch_build


class Installation:
    def __init__(self) -> None:
        environment, wheel = private_environment(), bundled_wheel()
        if environment is None or wheel is None:
            raise MotionError(
                "This copy of the add-on carries no backend. Install the zip that `python build.py` writes."
            )
        if not bpy.app.online_access:
            raise MotionError("Set-up downloads files. Turn on Preferences > System > Network > Allow Online Access.")
        self._stamp = installed_stamp(environment)
        for stamp in environment.glob(
            "*.installed"
        ):  # also of other versions, which would take this backend for theirs
            stamp.unlink()
        python = str(python_in(environment))
        pip = (python, "-m", "pip", "install", "--disable-pip-version-check", "--no-input")
        # What each step does, its share of the time, and the commands that can do it.
        self._steps: list[tuple[str, float, list[tuple[str, ...]]]] = [
            ("make the environment", 0.05, [(sys.executable, "-m", "venv", str(environment))]),
            ("install PyTorch", 0.55, [(*pip, *arguments) for arguments in torch_build().attempts()]),
            ("install the backend's libraries", 0.25, [(*pip, str(wheel))]),
            ("install the backend", 0.02, [(*pip, "--force-reinstall", "--no-deps", str(wheel))]),
            ("fetch the text encoder", 0.13, [(python, "-P", "-m", "motion_backend", "fetch", "--device", "cpu")]),
        ]
        self.progress, self._error = 0.0, ""
        log_path().write_bytes(b"")
        self._start()

    @property
    def done(self) -> bool:
        """Also moves on to the next step."""
        if self._steps and not self._error and (code := self._process.poll()) is not None:
            purpose, share, commands = self._steps[0]
            if code == 0:
                self.progress += share
                del self._steps[0]
            elif not commands:
                cause = self._launch.last_words()
                self._error = f"Set-up could not {purpose}: {cause}. Check the connection and disk space, then retry."
            if self._steps and not self._error:
                self._start()
        return bool(self._error) or not self._steps

    def result(self) -> None:
        if self._error:
            raise MotionError(self._error)
        self._stamp.touch()

    def cancel(self) -> None:
        self._process.kill()
        self._process.wait()

    def _start(self) -> None:
        self._launch = Launch(self._steps[0][2].pop(0), log_path(), online=True)
        try:
            self._process: subprocess.Popen[bytes] = self._launch.start(subprocess.DEVNULL, append=True)
        except MotionError as error:
            self._error = str(error)
