"""Runs the commit gate from the agent's hook, for a commit that git's own hook may not see."""

import os
import shutil
import tempfile
from typing import NamedTuple

from guard.effects import DISCARD, MAY_WRITE, Effect
from guard.findings import Finding, distinct
from guard.gates import commit, wiring
from guard.predict.shell.options import bind
from guard.repo import Repo
from guard.setup import githooks, health
from guard.util import git, paths

UNKNOWN = "…"  # in an effect's words, a part that exists only at run time
ADD = "update|u force|f patch|p sparse no-all ignore-removal chmod="
# The options that matter or take a value, as `options.bind` reads them.
OPTIONS = {
    "add": ADD,
    "stage": ADD,
    "update-index": "add chmod=",
    "restore": "staged|S source|s=",
    "commit": """all|a patch|p include|i message|m= file|F= reuse-message|C= reedit-message|c= template|t=
    author= date= cleanup= fixup= squash= trailer= S? u?""",
}
PASSED_TO_ADD = {"update", "force", "sparse", "no-all", "ignore-removal"}


class GitCall(NamedTuple):
    folder: str
    name: str
    options: set[str]  # by their long names
    paths: list[str]


def judge(effects: list[Effect], runs_git_hooks: bool) -> list[Finding]:
    """What the commit gate would say of each commit in a tool call that git's hook may miss."""
    findings = []
    for position, effect in enumerate(effects):
        call = _git_call(effect)
        if not call or call.name != "commit":
            continue
        repo = _repo(call)
        if not repo or not health.uses_guard(repo):
            continue
        earlier = effects[:position]
        is_hooked = runs_git_hooks and githooks.runs_guard(git.hooks_folder(repo.root), "pre-commit")
        if not is_hooked or any(map(wiring.may_replace_git_hooks, earlier)):
            findings += commit.check_tree(repo, _tree(repo, earlier, call)).findings
    return distinct(findings)


def _repo(call: GitCall) -> Repo | None:
    return Repo.holding(call.folder) if os.path.isdir(call.folder) else None


def _git_call(effect: Effect) -> GitCall | None:
    """The git command behind an effect, split into options and paths. None for any other program."""
    argv = effect.via[-1] if effect.via else ()
    if effect.kind != MAY_WRITE or len(argv) < 2 or argv[0] != "git":
        return None
    args = bind(list(argv[2:]), f"pathspec-from-file= {OPTIONS.get(argv[1], '')}")
    if args.has("pathspec-from-file") or any(UNKNOWN in word for word in args.operands):
        args.operands = [":/"]
    return GitCall(effect.target, argv[1], {option.name for option in args.options}, args.operands)


def _tree(repo: Repo, earlier: list[Effect], call: GitCall) -> str:
    """The tree that a commit would hold, made by staging the same things in a copy of the index."""
    with tempfile.TemporaryDirectory() as folder:
        index = f"{folder}/index"
        if os.path.exists(f"{repo.git_dir}/index"):
            shutil.copy2(f"{repo.git_dir}/index", index)
        discarded: list[str] = []
        is_merging = git.has_conflicts(repo.root)  # then a checkout picks a side, which is still to be added
        for effect in earlier:
            if effect.kind == DISCARD and not is_merging and paths.is_within(effect.target, [repo.root]):
                discarded.append(f":(exclude,literal){effect.target}")
            elif (step := _git_call(effect)) and _repo(step) == repo:
                _stage(index, step, discarded)
        if call.paths or call.options & {"all", "patch"}:
            _stage(index, GitCall(call.folder, "add", {"update"}, call.paths), discarded)
        if call.paths and "include" not in call.options:
            others = [":/", *(_excluded(path) for path in call.paths)]
            git.on_index(call.folder, index, "reset", "--quiet", "--", *others)
        return git.staged_tree(repo.root, index)


def _excluded(pathspec: str) -> str:
    if pathspec.startswith(":("):
        return f":(exclude,{pathspec[2:]}"
    return f":!{pathspec[1:]}" if pathspec.startswith(":") else f":(exclude){pathspec}"


def _stage(index: str, call: GitCall, discarded: list[str]) -> None:
    """Do to `index` what this call would do to the real one. No other option of the agent's reaches git."""
    named = call.paths or [":/"]
    if call.name in ("add", "stage", "update-index"):
        options = [f"--{name}" for name in call.options & PASSED_TO_ADD]
        if "patch" in call.options or (call.name == "update-index" and "add" not in call.options):
            options = ["-u"]
        if not git.on_index(call.folder, index, "add", *options, "--", *named, *discarded):
            # One path that the call has yet to make fails them all.
            for path in named:
                git.on_index(call.folder, index, "add", *options, "--", path, *discarded)
    elif call.name == "rm" and call.paths:
        git.on_index(call.folder, index, "rm", "--cached", "-rfq", "--ignore-unmatch", "--", *call.paths)
    elif _unstages(call):
        named = [path for path in call.paths if path != "HEAD"] or [":/"]
        git.on_index(call.folder, index, "reset", "--quiet", "--", *named)


def _unstages(call: GitCall) -> bool:
    if call.name == "reset":
        return "soft" not in call.options
    return call.name == "restore" and "staged" in call.options
