"""The first gate: judges what a tool call would do, by the work tree's policy and the branch's task."""

import os

from guard import layout, rules
from guard.clients import ToolCall, tools
from guard.effects import DISCARD, LEAVE_BRANCH, MOVE_BASE, READ, REMOVE, WRITE, Effect
from guard.evidence.binding import Binding
from guard.findings import Finding, distinct
from guard.gates.policy_filter import PolicyFilter
from guard.gates.projects import Projects, name_in
from guard.machine import scratch
from guard.policy import Policy, Scope
from guard.repo import Repo
from guard.util import paths

# Settings in the home folder that can switch hooks off or redirect them.
USER_SETTINGS = (
    *layout.CLIENT_SETTINGS,
    ".copilot/config.json",
    ".copilot/settings.json",
    ".gitconfig",
    ".config/git/config",
    ".config/husky/init.sh",
    ".huskyrc",
)
GIT_HOOKS = ("/pre-commit", "/pre-push")


class AgentGate:
    """Judges the calls of an agent that works in `cwd`. Each path goes by its own repository's policy."""

    def __init__(self, cwd: str) -> None:
        self.projects = Projects(cwd)
        self.current = self.projects.current
        self._filter = PolicyFilter(self.projects)

    def effects(self, call: ToolCall) -> list[Effect]:
        return tools.effects_of(call, self._filter)

    def judge(self, effects: list[Effect]) -> list[Finding]:
        """The rules that these effects break. A command under `allow:` may do anything but change a gate."""
        findings = self._judge([each for each in effects if not self.projects.is_allowed(each)])
        allowed_writes = [each for each in effects if each.kind == WRITE and self.projects.is_allowed(each)]
        findings += filter(rules.changes_a_gate, self._judge(allowed_writes))
        return distinct(findings)

    def _judge(self, effects: list[Effect]) -> list[Finding]:
        if not effects:
            return []
        policy = self.projects.policy(self.current) if self.current else Policy({})
        findings: list[Finding | None] = []
        changes: dict[Repo | None, list[Effect]] = {}
        for effect in effects:
            if effect.kind == READ:
                findings.append(self._judge_read(effect))
            elif effect.kind == WRITE:
                changes.setdefault(self.projects.owner(effect.target), []).append(effect)
            elif effect.kind in (LEAVE_BRANCH, MOVE_BASE):
                changes.setdefault(self._owner_of_branch(effect), []).append(effect)
            else:
                findings.append(rules.judge_action(effect, policy))
        for repo, own in changes.items():
            found = self._judge_changes(repo, own)
            undone = _undone_strays(repo, effects) if repo and found else set()
            findings += [each for each in found if each.path not in undone]
        return [finding for finding in findings if finding]

    def _judge_read(self, effect: Effect) -> Finding | None:
        if not self._filter.is_secret(effect.target):
            return None
        repo = self.projects.owner(effect.target)
        return rules.secret_read(name_in(repo, effect.target) if repo else effect.target, effect)

    def _owner_of_branch(self, effect: Effect) -> Repo | None:
        """The repository whose task is affected when git leaves a branch or moves the base."""
        owner = self.projects.owner(f"{effect.target}/")
        if not owner:
            return None
        innermost = Repo.around(effect.target)[0]
        if effect.kind == MOVE_BASE and self.current and innermost.common_dir == self.current.common_dir:
            return self.current  # all the work trees of a clone have one base
        return owner if innermost == owner else None  # a nested repository has its own branches

    def _judge_changes(self, repo: Repo | None, changes: list[Effect]) -> list[Finding]:
        """Refuse writes to the gates' own files, and judge the other changes by the repository's rules."""
        # A lock that a killed git has left holds nothing, and git itself says to remove it.
        changes = [each for each in changes if not _is_index_lock(each.target)]
        written = [each.target for each in changes if each.kind == WRITE]
        if repo and self._deletes_another_clone(repo, written):
            repo = None
        gate_files = self._gate_files(repo, written)
        refused = {path: found for path in written if (found := rules.judge_gate_file(path, gate_files))}
        findings = list(refused.values())
        if repo:
            others = [each for each in changes if each.target not in refused]
            findings += _judge_by_task(repo, self.projects.policy(repo), others)
        return findings

    def _deletes_another_clone(self, repo: Repo, written: list[str]) -> bool:
        """Whether a scratch copy is being thrown away with its `.git`, so that its policy is moot."""
        if not self.current or repo.path(".git") not in written:
            return False
        return not paths.is_within(repo.common_dir, [self.current.common_dir])

    def _gate_files(self, repo: Repo | None, written: list[str]) -> list[str]:
        """The files and folders that make the gates run: guard itself, git's folders and hook settings."""
        places = [layout.PACKAGE]
        places += [os.path.realpath(os.path.expanduser(f"~/{name}")) for name in USER_SETTINGS]
        if copilot_home := os.environ.get("COPILOT_HOME"):
            places += [os.path.realpath(f"{copilot_home}/{name}.json") for name in ("config", "settings")]
        for each in filter(None, (repo, self.current)):
            places += [each.path(".git"), each.common_dir]
        if repo:  # a client's settings file may be a link, so add where it leads
            named = [repo.path(name) for name in layout.CLIENT_SETTINGS]
            places += [real for real in map(os.path.realpath, named) if real not in named]
        if self.current and any(path.endswith(GIT_HOOKS) or "/.husky/_/" in path for path in written):
            from guard.util import git

            hooks = os.path.realpath(git.hooks_folder(self.current.root))
            places += [hooks, *(hooks.removesuffix("/_") + name for name in GIT_HOOKS)]  # husky's are one up
        return places


def _judge_by_task(repo: Repo, policy: Policy, changes: list[Effect]) -> list[Finding]:
    """Judge changes by the policy and the branch's scope.

    A task that has landed no longer binds, but finding that out starts git. So the changes are judged with
    the scope and without it, and git is asked only if the two results differ.
    """
    binding = Binding(repo)
    if _is_another_work_tree(repo):
        nothing = Scope(os.environ["GUARD_TASK"], {"files_to_edit": [], "do_not_edit": []})
        return _apply_rules(repo, policy, changes, [nothing])
    scopes = binding.scopes()
    findings = _apply_rules(repo, policy, changes, scopes)
    scope_matters = scopes and findings != _apply_rules(repo, policy, changes, [])
    if scope_matters:
        from guard.evidence import landing

        # Once the task is reviewed and pushed, the agent may leave its branch.
        if any(each.kind == LEAVE_BRANCH for each in changes) and landing.is_handed_in(binding):
            changes = [each for each in changes if each.kind != LEAVE_BRANCH]
        findings = _apply_rules(repo, policy, changes, landing.scopes(binding))
    return _without_ignored(repo, findings)


def _is_another_work_tree(repo: Repo) -> bool:
    """Whether a stage's agent reaches from its task's work tree into another of the same clone."""
    given = os.environ.get("GUARD_WORK_TREE", repo.root)
    return given != repo.root and Repo(given).common_dir == repo.common_dir


def _apply_rules(repo: Repo, policy: Policy, changes: list[Effect], scopes: list[Scope]) -> list[Finding]:
    findings = []
    for effect in changes:
        name = name_in(repo, effect.target)
        if effect.kind != WRITE:
            findings.append(rules.judge_branches(effect, scopes))
        elif effect.in_script:
            findings.append(rules.judge_script_write(name, os.path.lexists(effect.target), policy, scopes))
        else:
            findings.append(rules.judge_agent_write(name, policy, scopes))
    return [finding for finding in findings if finding]


def _without_ignored(repo: Repo, findings: list[Finding]) -> list[Finding]:
    """Drop the findings on files that git ignores: those of scope, and any on build output."""
    names = [each.path for each in findings if _passes_if_ignored(each)]
    if not names:
        return findings
    from guard.util import git

    new_folders = [f"{name}/" for name in names if not os.path.lexists(repo.path(name))]
    ignored = git.ignored(repo.root, names + new_folders)
    return [finding for finding in findings if ignored.isdisjoint((finding.path, f"{finding.path}/"))]


def _passes_if_ignored(finding: Finding) -> bool:
    if finding.rule == "scope":
        return bool(finding.path)
    return finding.rule in rules.OBSERVED and scratch.is_build_output(finding.path)


def _undone_strays(repo: Repo, effects: list[Effect]) -> set[str]:
    """The stray writes that an agent was told of, and that it now deletes or has git put back."""
    from guard.observe.strays import Strays

    strays = Strays(repo)
    undoing = [effect.target for effect in effects if effect.kind in (REMOVE, DISCARD)]
    written = [effect.target for effect in effects if effect.kind == WRITE]
    reported = [path for path in written if strays.is_as_reported(name_in(repo, path))]
    return {name_in(repo, path) for path in reported if paths.is_within(path, undoing)}


def _is_index_lock(path: str) -> bool:
    """Whether a path is git's `index.lock`, in a clone, a linked work tree or a submodule."""
    folder, name = os.path.split(path.rstrip("/"))
    return name == "index.lock" and os.path.isfile(f"{folder}/HEAD")
