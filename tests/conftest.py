import os

import pytest

from tests.support import evidence
from tests.support.project import COUNTED, Project


def pytest_xdist_auto_num_workers():
    """Many tests wait for a client or a timeout, so more workers than cores are faster."""
    return (os.cpu_count() or 1) + 2


def pytest_collection_modifyitems(items):
    """The tests that install guard are the longest. Left to the end, they would run alone."""
    items.sort(key=lambda item: item.path.name not in ("test_install.py", "test_manual.py", "test_demo.py"))


@pytest.fixture
def plain_project(tmp_path):
    """A repository that has never seen guard."""
    return Project(tmp_path).start()


@pytest.fixture
def project(plain_project):
    """A guarded repository on the branch `feature`, whose implementer adds count() to src/cart.py."""
    plain_project.script("implementer", {"write": {"src/cart.py": COUNTED}})
    return plain_project.adopt()


@pytest.fixture(scope="session")
def templates(tmp_path_factory):
    return evidence.Templates(tmp_path_factory)


@pytest.fixture
def guarded(templates, tmp_path):
    """A guarded repository on the branch `feature`, with no task."""
    return templates.copy(evidence.guarded, tmp_path)


@pytest.fixture
def approved(templates, tmp_path):
    """The task `cart` may change src/cart.py and tests/, and has not begun."""
    return templates.copy(evidence.approved, tmp_path)


@pytest.fixture
def finished(templates, tmp_path):
    """The task `cart` is reviewed, tested and committed on `feature`."""
    return templates.copy(evidence.finished, tmp_path)
