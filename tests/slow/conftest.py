import subprocess
import sys

import pytest

from tests.support.fixtures import mannequin, scene  # noqa: F401


@pytest.fixture(scope="session")
def archive(tmp_path_factory, pytestconfig):
    """The extension's zip, with the backend's wheel beside it."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, pytestconfig.rootpath / "build.py", "--out", folder], check=True)
    return next(folder.glob("*.zip"))
