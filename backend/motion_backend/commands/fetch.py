"""Downloads what the models need, by using them once."""

from argparse import Namespace

from ..sampling.generator import Generator


def run(options: Namespace) -> None:
    Generator.on(options.device, options.weights).warm_up()
