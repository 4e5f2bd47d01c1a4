"""Git LFS installs its pre-push hook only where there is none, so guard's hook has to send its content."""

import os
import shlex

from guard.repo import Repo
from guard.util import blocks, git, paths

# The refs on standard input are put back for the rest of the script.
UPLOAD = r"""guard_lfs="$(git rev-parse --git-common-dir)/lfs/objects"
guard_lfs=$(git config lfs.storage || ls "$guard_lfs" 2>/dev/null || :)
if [ -n "$guard_lfs" ] && ! grep -qs '^git lfs pre-push' "$0" && guard_refs=$(grep .); then
command -v git-lfs >/dev/null || { echo 'This clone holds Git LFS files. Put git-lfs on PATH.' >&2; exit 2; }
printf '%s\n' "$guard_refs" | git lfs pre-push "$@" || exit
exec <<GUARD_REFS
$guard_refs
GUARD_REFS
fi""".splitlines()


def remember_unsent(repo: Repo, script: str) -> None:
    """Leave a marker if this script is an older hook of guard's, which did not upload LFS content."""
    if _left_content_out(repo, script):
        paths.write(_marker(repo), "")


def faults(repo: Repo, script: str) -> list[str]:
    """Says how to send the content that earlier pushes left out, if any may have."""
    if not (os.path.exists(_marker(repo)) or _left_content_out(repo, script)):
        return []
    pushes = [f"git lfs push --all {shlex.quote(remote)}" for remote in git.remotes(repo.root)]
    cure = " && ".join(["guard init", *pushes, f"rm -f {shlex.quote(_marker(repo))}"])
    cause = "An earlier pre-push hook of guard's kept Git LFS from sending content"
    return [f"{cause}, so a remote may lack files that only this clone has. Run: {cure}"]


def _left_content_out(repo: Repo, script: str) -> bool:
    text = paths.text(script)
    if not blocks.find(text) or "lfs pre-push" in text:
        return False
    storage = os.path.join(repo.common_dir, git.config(repo.root, "lfs.storage") or "lfs")
    return any(paths.files_under(f"{storage}/objects"))


def _marker(repo: Repo) -> str:
    return f"{repo.store}/lfs-unsent"
