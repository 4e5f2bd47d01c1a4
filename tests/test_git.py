"""A failure of git's is never read as an empty answer."""

import pytest

from guard import git
from guard.errors import GuardError
from guard.evidence import trees
from tests.support.evidence import STAGED

QUESTIONS = {
    "commit": lambda root: git.commit(root, "nowhere"),
    "config": lambda root: git.config(root, "no.such"),
    "unset": lambda root: git.unset(root, "no.such"),
    "is_ancestor": lambda root: git.is_ancestor(root, "nowhere", "HEAD"),
    "files_at": lambda root: git.files_at(root, "HEAD", ["nothing"]),
    "ignored": lambda root: git.ignored(root, ["README.md"]),
    "names": lambda root: git.names(root, "ls-files", "nothing"),
}


@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_no_is_an_answer_and_a_failure_is_an_error(guarded, ask):
    with guarded.entered():
        assert not ask(guarded.root)
        guarded.write({".git/config": "[broken"})
        with pytest.raises(GuardError, match="bad config"):
            ask(guarded.root)


def test_a_missing_object_is_no_empty_file(guarded):
    with guarded.entered(), pytest.raises(GuardError, match="lacks the object"):
        trees.blobs(guarded.root, [f"100644 {'1' * 40}"])


def test_a_broken_index_passes_no_commit(guarded):
    guarded.write({".git/index": "broken"})
    assert "`git write-tree` failed" in guarded.error(*STAGED)


def test_the_variables_of_a_calling_git_do_not_mislead(guarded):
    with guarded.entered(env={"GIT_DIR": "/nowhere", "GIT_INDEX_FILE": "/nowhere"}):
        assert "README.md" in git.project_files(guarded.root)
        assert git.ignored(guarded.root, [".env", ":(odd).log", "README.md"]) == {".env", ":(odd).log"}
