"""Answers framed requests on stdin and stdout, one at a time, until stdin closes."""

import os
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import cache
from typing import IO, TYPE_CHECKING

from blender_motion.core import wire
from blender_motion.core.errors import MotionError

if TYPE_CHECKING:
    from .sampling.generator import Generator

REPORT_SECONDS = 0.05


class Server:
    """A request is {id, protocol} with shots, describe or learn; or {cancel}.

    Its replies are progress, and then a result or an error.
    """

    def __init__(self, load: Callable[[], "Generator"], replies: IO[bytes]) -> None:
        self._load, self._replies = cache(load), replies
        self._requests: queue.SimpleQueue[wire.Message | MotionError] = queue.SimpleQueue()
        self._cancelled: set[int] = set()

    def listen(self, requests: IO[bytes]) -> None:
        """Runs beside the work, so that a cancel or the end of Blender is noticed at once."""
        while True:
            try:
                if (frame := wire.read_frame(requests)) is None:
                    os._exit(0)
                message = wire.decode(*frame)
            except MotionError as error:
                self._requests.put(error)
                continue
            if isinstance(message.get("cancel"), int):
                self._cancelled.add(message["cancel"])
            else:
                self._requests.put(message)

    def work(self) -> None:
        while True:
            request = self._requests.get()
            if isinstance(request, MotionError):
                self._send({"id": None, "error": str(request)})
                continue
            try:
                self._send({"id": request.get("id")} | self._answer(request))
            except Exception as error:
                self._send({"id": request.get("id"), "error": explain(error)})

    def _answer(self, request: wire.Message) -> wire.Message:
        if request.get("protocol") != wire.PROTOCOL:
            versions = f"The add-on speaks protocol {request.get('protocol')} and the backend {wire.PROTOCOL}"
            raise MotionError(f"{versions}. Install the same version of both.")
        generator, reported = self._load(), 0.0

        def report(share: float) -> None:
            nonlocal reported
            if request["id"] in self._cancelled:
                raise MotionError("Cancelled.")
            if time.monotonic() > reported + REPORT_SECONDS:
                reported = time.monotonic()
                self._send({"id": request["id"], "progress": share, "device": generator.device_name})

        reply: wire.Message = {"device": generator.device_name}
        if "shots" in request:
            return reply | {"results": generator.generate(request["shots"], report)}
        if "describe" in request:
            return reply | {"traits": generator.traits(request["describe"], report)}
        if "learn" in request:
            from .training.train_style import learn_style

            def nearest(text: str) -> str:
                return generator.advisor.nearest_action(text).name

            return reply | {
                "styles": learn_style(generator.library, request["learn"], nearest, report, request.get("steps"))
            }
        generator.warm_up()
        return reply

    def _send(self, message: wire.Message) -> None:
        self._replies.write(wire.encode(message))
        self._replies.flush()


def explain(error: Exception) -> str:
    """One sentence with a remedy. What the user did not cause also goes to the log in full."""
    if isinstance(error, MotionError):
        return str(error)
    traceback.print_exception(error)
    if isinstance(error, ImportError):
        return f"The backend's Python lacks {error.name or error}. Set the backend up again."
    if isinstance(error, MemoryError) or "out of memory" in str(error) or "can't allocate memory" in str(error):
        return "The backend ran out of memory. Shorten the shot, close other programs, or choose the CPU as the device."
    return f"The backend failed ({type(error).__name__}: {error}). The log has the details."


def serve(load: Callable[[], "Generator"]) -> None:
    # Libraries print. From here on that goes to the log, and only frames go to the add-on.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # On Windows, loading a DLL hangs while another thread is reading the standard input itself.
    requests = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    server = Server(load, replies)
    threading.Thread(target=server.listen, args=(requests,), daemon=True).start()
    server.work()
