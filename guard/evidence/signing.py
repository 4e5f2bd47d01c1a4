"""Signs a person's decisions and verifies them, through `ssh-keygen -Y`."""

import glob
import os
import subprocess
import tempfile
from os.path import expanduser, isfile

from guard import git
from guard.errors import GuardError
from guard.repo import Repo
from guard.util import documents, paths
from guard.util.json_objects import Json

NAMESPACE = "guard-decision"  # so that a signature made for anything else does not count


def sign(repo: Repo, record: Json, approvers: list[str]) -> Json:
    """The record as it is stored. `origin`, a first commit, keeps it from counting in another repository."""
    if not approvers:
        return record
    first = git.run(repo, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
    record = record | {"origin": first}
    with tempfile.TemporaryDirectory() as folder:
        for key in _keys(repo, approvers, folder):
            made = _ssh_keygen(record, "sign", "-f", key)
            signed = record | {"signature": made.stdout}
            if made.returncode == 0 and _verifies(signed, approvers):
                return signed
    raise GuardError(
        "the policy lists approvers, and none of their keys could sign here. "
        "Load one with `ssh-add`, or name its file in GUARD_SIGNING_KEY or git's `user.signingkey`."
    )


def _keys(repo: Repo, approvers: list[str], folder: str) -> list[str]:
    """Key files to try. Given a public key alone, ssh-keygen asks the SSH agent for its other half."""
    if named := os.environ.get("GUARD_SIGNING_KEY"):
        return [expanduser(named)]
    listed = {key.split()[1].encode() for key in approvers}
    at_home = glob.glob(expanduser("~/.ssh/*.pub"))
    keys = [expanduser(git.config(repo, "user.signingkey"))]
    keys += [file for file in at_home if listed & set((paths.read(file) or b"").split())]
    for number, key in enumerate(approvers):
        paths.write(f"{folder}/{number}.pub", key + "\n")
        keys.append(f"{folder}/{number}.pub")
    return list(filter(isfile, keys))


def fault(repo: Repo, decision: Json, approvers: list[str], base: str) -> str:
    """Why a decision does not count, if it does not.

    Its origin is looked for in the base's history, since a branch could merge any other into its own.
    """
    if not approvers:
        return ""
    if "signature" not in decision:
        return "is not signed"
    if not _verifies(decision, approvers):
        return "is not signed by an approver, or was altered after signing"
    if not git.is_ancestor(repo, decision["origin"], base):
        return "was signed for another repository"
    return ""


def _verifies(record: Json, approvers: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        paths.write(f"{folder}/signers", "".join(f"approver {key}\n" for key in approvers))
        paths.write(f"{folder}/signature", record["signature"])
        files = ("-f", f"{folder}/signers", "-s", f"{folder}/signature")
        return _ssh_keygen(record, "verify", "-I", "approver", *files).returncode == 0


def _ssh_keygen(record: Json, verb: str, *options: str) -> subprocess.CompletedProcess[str]:
    message = documents.digest({key: value for key, value in record.items() if key != "signature"})
    command = ["ssh-keygen", "-Y", verb, "-n", NAMESPACE, *options]
    try:
        return subprocess.run(command, input=message, capture_output=True, text=True)
    except FileNotFoundError:
        raise GuardError("signed decisions need ssh-keygen. Install OpenSSH 8.1 or later.") from None
