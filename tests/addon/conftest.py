from tests.support.fixtures import mannequin, scene  # noqa: F401
