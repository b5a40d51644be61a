import pytest

from blender_motion.core.shot import Prompt, Shot
from motion_backend.data.corpus import Caption, CorpusWriter, Trial
from motion_backend.sampling.generator import Generator


@pytest.fixture(scope="session")
def generator():
    return Generator.on("auto")


@pytest.fixture(scope="session")
def make(generator):
    return lambda text, seconds=4, seed=0: generator.generate([Shot((Prompt(text, 0, seconds),), seed)])[0].take


@pytest.fixture(scope="session")
def corpus(make, tmp_path_factory):
    """A small one, of generated motion."""
    writer, folder = CorpusWriter(), tmp_path_factory.mktemp("corpus")
    for number, split in enumerate(["train", "test"]):
        for n, text in enumerate(["walk", "wave", "dance"]):
            take = make(text, 5, number)
            writer.add(Trial(f"{number}_{n}", text, take, (Caption(0, len(take), text, text),)), split)
        for own, other, place in (("a", "b", 0), ("b", "a", 1)):
            take = make("talk", 5, place).moved(3.14 * place, [0, -place, 0])
            writer.add(Trial(f"{number}_{own}", "shake hands", take, (), f"{number}_{other}"), split)
    writer.save(folder)
    return folder
