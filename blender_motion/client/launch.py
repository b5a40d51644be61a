"""Which command starts the backend. It comes from the preferences or the installation, never from a .blend."""

import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import bpy

from ..core.errors import MotionError

PACKAGE = __package__.rpartition(".")[0]
_ADDON_FOLDER = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Launch:
    command: tuple[str, ...]
    log: Path
    online: bool

    def start(
        self, stdin: int, stdout: int | IO[bytes] | None = None, append: bool = False
    ) -> "subprocess.Popen[bytes]":
        # Blender's own Python settings would point another Python at the wrong library.
        environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}
        environment |= {"PYTHONUTF8": "1"} | ({} if self.online else {"HF_HUB_OFFLINE": "1"})
        no_window = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        try:
            with self.log.open("ab" if append else "wb") as log:
                return subprocess.Popen(
                    self.command,
                    stdin=stdin,
                    stdout=stdout or log,
                    stderr=log,
                    env=environment,
                    creationflags=no_window,
                )
        except OSError as error:
            raise MotionError(
                f"{self.command[0]} could not be started ({error.strerror}). Check the add-on's preferences."
            ) from error

    def last_words(self) -> str:
        lines = self.log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
        return lines[-1].strip()[:300].rstrip(".") if lines else "it gave no reason"


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def log_path() -> Path:
    return Path(bpy.app.tempdir) / "motion_prior.log"


def private_environment() -> Path | None:
    """Where the one-click set-up installs. A checkout that is no extension has no such place."""
    return Path(bpy.utils.extension_path_user(PACKAGE)) / "environment" if PACKAGE.startswith("bl_ext.") else None


def bundled_wheel() -> Path | None:
    return next((_ADDON_FOLDER / "backend").glob("*.whl"), None)


def installed_stamp(environment: Path) -> Path:
    """Exists once set-up has finished for the wheel that this add-on carries."""
    wheel = bundled_wheel()
    return environment / (f"{wheel.name}.{wheel.stat().st_size}.installed" if wheel else "installed")


def backend_command() -> tuple[str, ...] | None:
    assert bpy.context.preferences
    addon = bpy.context.preferences.addons.get(PACKAGE)
    command, python, device = (
        getattr(addon and addon.preferences, name, "") for name in ("command", "python", "device")
    )
    if command.strip():
        try:
            return tuple(shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command))
        except ValueError as error:
            raise MotionError(
                f"The backend command in the preferences cannot be read ({error}). Correct it."
            ) from error
    environment, checkout = private_environment(), python_in(_ADDON_FOLDER.parent / ".venv")
    if not python and environment and installed_stamp(environment).exists():
        python = python_in(environment)
    if not python and checkout.exists():
        python = checkout
    return (str(python), "-P", "-m", "motion_backend", "serve", "--device", device or "auto") if python else None


def current_launch() -> Launch:
    if (command := backend_command()) is None:
        remedy = "Press Set Up in the Motion Prior panel" if private_environment() else "Run `python build.py setup`"
        raise MotionError(f"The backend is not set up for this version of the add-on. {remedy}.")
    return Launch(command, log_path(), bpy.app.online_access)
