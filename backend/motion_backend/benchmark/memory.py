"""The most memory that a process uses over a stretch of work."""

import threading

import psutil


class PeakMemory:
    def __init__(self, pid: int | None = None) -> None:
        self.megabytes, self._process, self._done = 0, psutil.Process(pid), threading.Event()

    def __enter__(self) -> "PeakMemory":
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def _watch(self) -> None:
        while not self._done.wait(0.02):
            self.megabytes = max(self.megabytes, self._process.memory_info().rss >> 20)
