"""The `motion-backend` command. Torch is imported only once a command needs it, so that errors come at once."""

import argparse
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from blender_motion.core.errors import MotionError
from blender_motion.core.shot import PRIORS, Prompt, Shot

from .server import serve

if TYPE_CHECKING:
    from .sampling.generator import Generator


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except (MotionError, OSError) as error:
        sys.exit(f"motion-backend: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("motion-backend", description="Text to human motion.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, run: object, weights: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(run=run)
        sub.add_argument("--device", default="auto", choices=["auto", "cuda", "mps", "cpu"], help="auto takes the first there is")
        if weights:
            sub.add_argument("--weights", type=Path, metavar="FOLDER", help="models from `train`, in place of the shipped ones")
        return sub

    command("serve", "answer the add-on on stdin and stdout", lambda options: serve(lambda: _generator(options)))
    command("fetch", "download the text encoder, after which all works offline", _generator)

    generate = command("generate", "write motion for one prompt, or several in a row, as BVH", _generate)
    generate.add_argument("prompts", nargs="+", metavar="PROMPT")
    generate.add_argument("--out", type=Path, required=True, metavar="FILE.bvh")
    generate.add_argument("--sheet", type=Path, metavar="FILE.png", help="also draw a contact sheet")
    generate.add_argument("--seconds", type=_positive, default=4.0, help="for each prompt (default 4)")
    generate.add_argument("--seed", type=int, default=0)
    generate.add_argument("--prior", choices=PRIORS, default=PRIORS[0])
    generate.add_argument("--loop", action="store_true", help="make the end run into the start")

    train = command("train", "train a model, or resume the run in --out", _train, weights=False)
    train.add_argument("corpus", type=Path, metavar="CORPUS")
    train.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    train.add_argument("--minutes", type=_positive, required=True, help="the whole run's budget, resumed time included")
    train.add_argument("--from-shipped", action="store_true", help="start from the shipped weights")
    train.add_argument("--text-encoder", metavar="NAME", help="a transformers model, for a new run")
    train.add_argument("--batch-frames", type=int, default=6144)
    train.add_argument("--learning-rate", type=_positive, default=2e-3)
    train.add_argument("--seed", type=int, default=0)
    return parser


def _positive(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not above zero")
    return value


def _generator(options: argparse.Namespace) -> "Generator":
    from .device import choose_device
    from .sampling.generator import Generator

    return Generator(choose_device(options.device), options.weights)


def _generate(options: argparse.Namespace) -> None:
    seconds = options.seconds
    prompts = tuple(Prompt(text, n * seconds, (n + 1) * seconds, seed=n) for n, text in enumerate(options.prompts))
    shot = Shot(prompts, options.seed, options.prior, loop=options.loop)
    for path, suffix in ((options.out, ".bvh"), (options.sheet, ".png")):
        if path and path.suffix.lower() != suffix:
            raise MotionError(f"{path} would be written as {suffix[1:].upper()}. Give it a name that ends in {suffix}.")
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)

    from .bvh import save_bvh
    from .contact_sheet import save_contact_sheet

    generator = _generator(options)
    result = generator.generate([shot])[0]
    take = result.take[: max(shot.frames - 1, 1)]
    save_bvh(take, options.out)
    if options.sheet:
        save_contact_sheet([(prompt.text, result.take[prompt.frames]) for prompt in prompts[:50]], options.sheet)
    for note in result.notes:
        print(note, file=sys.stderr)
    print(f"Wrote {len(take)} frames to {options.out}, made on: {generator.device_name}")


def _train(options: argparse.Namespace) -> None:
    raise NotImplementedError
