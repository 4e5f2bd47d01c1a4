import pytest

from tests.support.project import COUNTED, Project


@pytest.fixture
def plain_project(tmp_path):
    """A repository that has never seen guard."""
    return Project(tmp_path).start()


@pytest.fixture
def project(plain_project):
    """A guarded repository on the branch `feature`, whose implementer adds count() to src/cart.py."""
    plain_project.script("implementer", {"write": {"src/cart.py": COUNTED}})
    return plain_project.adopt()
