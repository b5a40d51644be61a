"""Answers the add-on. The models load with its first request, so that a failure to load reaches it as a reply."""

from argparse import Namespace
from typing import TYPE_CHECKING

from ..server import serve

if TYPE_CHECKING:
    from ..sampling.generator import Generator


def run(options: Namespace) -> None:
    def load() -> "Generator":
        from ..sampling.generator import Generator

        return Generator.on(options.device, options.weights)

    serve(load)
