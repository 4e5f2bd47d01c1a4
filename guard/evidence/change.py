"""A change from a commit to a tree, and the two hashes that evidence is bound to."""

from functools import cached_property

from guard import git, layout
from guard.evidence import records, trees
from guard.evidence.records import Records
from guard.evidence.trees import ABSENT
from guard.repo import Repo
from guard.util import documents
from guard.util.json_objects import Json


def is_record(path: str, version: str) -> bool:
    """Whether a file is one of guard's records. An executable or a link with such a name is not."""
    return layout.is_record(path) and version.startswith(("100644", ABSENT))


class Change:
    """The edits from a commit to a tree: those of records in `record_edits`, and the others in `edits`."""

    def __init__(self, repo: Repo, start: str, tree: str) -> None:
        self.repo = repo
        self.start = start
        self.tree = tree
        every = trees.edits(repo, start, tree)
        self.edits = [edit for edit in every if not is_record(edit.path, edit.new)]
        self.record_edits = [edit for edit in every if is_record(edit.path, edit.new)]
        self.paths = [edit.path for edit in self.edits]

    @cached_property
    def digest(self) -> str:
        """Hash the edits. The hash survives a squash, and a rebase that leaves these files alone."""
        return documents.digest(self.edits)

    @cached_property
    def tree_digest(self) -> str:
        """Hash the whole tree without its records, using git's own hash of each folder but `.ai`."""
        top = trees.versions(self.repo, self.tree)
        top.pop(".ai", None)
        own = trees.versions(self.repo, "-r", self.tree, ".ai").items()
        top |= {path: version for path, version in own if not is_record(path, version)}
        return documents.digest(top)

    def tasks(self, leaving_out: str = "") -> list[Records]:
        """The tasks whose records this change touches, except unapproved ones that `review` made."""
        ids = {layout.task_file(edit.path)[0] for edit in self.record_edits if edit.new != ABSENT}
        ids -= {"", leaving_out}
        wanted = [f"{layout.TASKS}/{task}/{name}" for task in ids for name in layout.COMMITTED]
        files = git.files_at(self.repo, self.tree, wanted)
        found = [Records.of_files(task, files.get) for task in sorted(ids)]
        return [each for each in found if not each.is_only_for_review()]

    def allowances(self) -> dict[str, Json]:
        """The allowances that this change adds, by path. Older ones no longer count."""
        new = [path for path, old, _ in self.record_edits if layout.is_allowance(path) and old == ABSENT]
        files = git.files_at(self.repo, self.tree, new)
        return {path: records.parse(data, path, "allowance") for path, data in files.items()}

    def size(self) -> str:
        """Such as "2 files changed, 5 insertions(+)"."""
        without_records = ("--", ":!.ai/tasks")
        return git.run(self.repo, *trees.DIFF, "--shortstat", self.start, self.tree, *without_records).strip()


def allowance_path(allowance: Json) -> str:
    """An allowance's file is named after its content, so that no two branches pick one name."""
    return f"{layout.ALLOWANCES}/{documents.digest(allowance)[:16]}.json"
