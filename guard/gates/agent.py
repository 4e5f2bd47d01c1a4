"""The first gate: judges what a tool call would do, by the work tree's policy and the branch's task."""

import os

from guard import layout, paths, rules
from guard.clients import ToolCall, tools
from guard.effects import DISCARD, LEAVE_BRANCH, MOVE_BASE, NEW_BRANCH, READ, REMOVE, WRITE, Effect
from guard.evidence.binding import Binding
from guard.findings import Finding, distinct
from guard.gates.cache import is_adopted, work_tree_policy
from guard.gates.outside import Outside
from guard.gates.policy_filter import PolicyFilter
from guard.machine import credentials, scratch
from guard.policy import Policy, Scope
from guard.repo import Repo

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
NOTHING: dict[str, list[str]] = {"files_to_edit": [], "do_not_edit": []}
GIT_HOOKS = ("/pre-commit", "/pre-push")


class AgentGate:
    """`home` is the repository that the agent works in. A path in another one is judged by that one."""

    def __init__(self, cwd: str) -> None:
        around = Repo.around(cwd)
        self.home = _adopted(around) or next(iter(around), None)
        self._owners: dict[str, Repo | None] = {}
        self._policies: dict[str, Policy] = {}
        self._outside = Outside()

    def effects(self, call: ToolCall) -> list[Effect]:
        return tools.effects_of(call, PolicyFilter(self._is_secret, self.owner, self.policy, self._outside))

    def judge(self, effects: list[Effect]) -> list[Finding]:
        findings = self._judge([effect for effect in effects if not self.is_excused(effect)])
        excused_writes = [effect for effect in effects if effect.kind == WRITE and self.is_excused(effect)]
        return distinct([*findings, *filter(rules.is_inexcusable, self._judge(excused_writes))])

    def _judge(self, effects: list[Effect]) -> list[Finding]:
        if not effects:
            return []
        policy = self.policy(self.home) if self.home else Policy({})
        findings: list[Finding | None] = []
        changing: dict[str, list[Effect]] = {}
        for effect in effects:
            if effect.kind == READ:
                findings.append(self._judge_read(effect))
            elif effect.kind in (WRITE, LEAVE_BRANCH, MOVE_BASE):
                repo = self._changed_by(effect)
                changing.setdefault(repo.root if repo else "", []).append(effect)
            else:
                findings.append(rules.judge_action(effect, policy))
        for root, changes in changing.items():
            found = self._judge_in(Repo(root) if root else None, changes)
            undone = _undone(Repo(root), effects) if root and found else set()
            findings += [each for each in found if each.path not in undone]
        return [finding for finding in findings if finding]

    def has_task(self) -> bool:
        if not (self.home and Binding(self.home).scopes()):
            return False
        from guard.evidence import landing

        return bool(landing.scopes(Binding(self.home)))

    def take_task_along(self, effects: list[Effect]) -> None:
        """A branch that an agent makes from HEAD gets the task, unless the agent may leave that."""
        names = [effect.target for effect in effects if effect.kind == NEW_BRANCH]
        if not (names and self.home and Binding(self.home).tasks):
            return
        from guard import git
        from guard.evidence import landing

        binding = Binding(self.home)
        if any(effect.kind == LEAVE_BRANCH for effect in effects) or landing.is_handed_in(binding):
            return
        for name in names:
            if not git.commit(self.home.root, f"refs/heads/{name}"):
                binding.copy_to(name)

    def is_excused(self, effect: Effect) -> bool:
        return self.home is not None and rules.is_excused(effect, self.policy(self.home))

    def _changed_by(self, effect: Effect) -> Repo | None:
        repo = self.owner(effect.target if effect.kind == WRITE else f"{effect.target}/")
        if effect.kind == WRITE or not repo:
            return repo
        innermost = Repo.around(effect.target)[0]
        if effect.kind == MOVE_BASE and self.home and innermost.common_dir == self.home.common_dir:
            return self.home  # all the work trees of a clone have one base
        return repo if innermost.root == repo.root else None  # a nested repository has its own branches

    def _judge_in(self, repo: Repo | None, changes: list[Effect]) -> list[Finding]:
        # What a killed git leaves behind holds nothing, and git itself says to remove it.
        changes = [each for each in changes if not _is_index_lock(each.target)]
        written = [effect.target for effect in changes if effect.kind == WRITE]
        if repo and self.home and repo.path(".git") in written:
            is_ours = paths.relative(repo.common_dir, self.home.common_dir) is not None
            repo = repo if is_ours else None  # a scratch copy is being thrown away
        machinery = self._machinery(repo, written)
        refused = {path: found for path in written if (found := rules.judge_machinery(path, machinery))}
        others = [effect for effect in changes if effect.target not in refused]
        return [*refused.values(), *(self._judge_changes(repo, others) if repo else [])]

    def _machinery(self, repo: Repo | None, written: list[str]) -> list[str]:
        places = [
            layout.PACKAGE,
            *(os.path.realpath(os.path.expanduser(f"~/{name}")) for name in USER_SETTINGS),
        ]
        if moved := os.environ.get("COPILOT_HOME"):
            places += [os.path.realpath(f"{moved}/{name}.json") for name in ("config", "settings")]
        for each in filter(None, (repo, self.home)):
            places += [each.path(".git"), each.common_dir]
        if repo:  # a client's settings, where a link keeps them under another name
            named = [repo.path(name) for name in layout.CLIENT_SETTINGS]
            places += [real for real in map(os.path.realpath, named) if real not in named]
        if self.home and any(path.endswith(GIT_HOOKS) or "/.husky/_/" in path for path in written):
            from guard import git

            hooks = os.path.realpath(git.hooks_folder(self.home.root))
            places += [hooks, *(hooks.removesuffix("/_") + name for name in GIT_HOOKS)]  # husky's are one up
        return places

    def _judge_read(self, effect: Effect) -> Finding | None:
        if not self._is_secret(effect.target):
            return None
        repo = self.owner(effect.target)
        return rules.secret_read(_name(effect.target, repo) if repo else effect.target, effect)

    def _is_secret(self, path: str) -> bool:
        if self._outside.is_credential(path):
            return True
        if repo := self.owner(path):
            is_listed = self.policy(repo).secrets.matches(_name(path, repo))
        else:
            is_listed = self._outside.is_secret(path)
        return is_listed and not credentials.is_public_key(path)

    def _judge_changes(self, repo: Repo, effects: list[Effect]) -> list[Finding]:
        """Git is asked only where it could change the verdict, so an ordinary edit starts no process."""
        binding = Binding(repo)
        if self._is_trespassing(repo):
            return self._apply(repo, effects, [Scope(os.environ["GUARD_TASK"], NOTHING)])
        scopes = binding.scopes()
        findings = self._apply(repo, effects, scopes)
        if scopes and list(map(str, findings)) != list(map(str, self._apply(repo, effects, []))):
            from guard.evidence import landing

            if any(effect.kind == LEAVE_BRANCH for effect in effects) and landing.is_handed_in(binding):
                effects = [effect for effect in effects if effect.kind != LEAVE_BRANCH]
            findings = self._apply(repo, effects, landing.scopes(binding))
        return _without_ignored(repo, findings)

    def _is_trespassing(self, repo: Repo) -> bool:
        """Whether a stage's agent reaches from its task's work tree into another of the same clone."""
        given = os.environ.get("GUARD_WORK_TREE", repo.root)
        return given != repo.root and Repo(given).common_dir == repo.common_dir

    def _apply(self, repo: Repo, effects: list[Effect], scopes: list[Scope]) -> list[Finding]:
        findings = []
        for effect in effects:
            if effect.kind == WRITE and effect.in_script:
                name, exists = _name(effect.target, repo), os.path.lexists(effect.target)
                findings.append(rules.judge_script_write(name, exists, self.policy(repo), scopes))
            elif effect.kind == WRITE:
                findings.append(
                    rules.judge_agent_write(_name(effect.target, repo), self.policy(repo), scopes)
                )
            else:
                findings.append(rules.judge_branches(effect, scopes))
        return [finding for finding in findings if finding]

    def owner(self, path: str) -> Repo | None:
        folder = os.path.dirname(path)
        passed = []
        while folder not in self._owners:
            passed.append(folder)
            if folder == os.path.dirname(folder) or os.path.lexists(f"{folder}/.git"):
                around = Repo.around(folder)
                at_home = self.home and any(os.path.samefile(r.root, self.home.root) for r in around)
                self._owners[folder] = _adopted(around) or (self.home if at_home else None)
            else:
                folder = os.path.dirname(folder)
        self._owners.update(dict.fromkeys(passed, self._owners[folder]))
        return self._owners[folder]

    def policy(self, repo: Repo) -> Policy:
        if repo.root not in self._policies:
            self._policies[repo.root] = work_tree_policy(repo)
        return self._policies[repo.root]


def _without_ignored(repo: Repo, findings: list[Finding]) -> list[Finding]:
    """A file that git ignores is in every scope, and may have any name if it is build output."""
    free = [each.path for each in findings if each.rule == "scope" and each.path]
    free += [
        each.path for each in findings if each.rule in rules.OBSERVED and scratch.is_build_output(each.path)
    ]
    if not free:
        return findings
    from guard import git

    new_folders = [f"{name}/" for name in free if not os.path.lexists(repo.path(name))]
    ignored = git.ignored(repo.root, free + new_folders)
    return [finding for finding in findings if ignored.isdisjoint((finding.path, f"{finding.path}/"))]


def _undone(repo: Repo, effects: list[Effect]) -> set[str]:
    """The stray writes that an agent was told of, and that it now deletes or has git put back."""
    from guard.observe.strays import Strays

    strays = Strays(repo)
    undoing = [effect.target for effect in effects if effect.kind in (REMOVE, DISCARD)]
    written = [effect.target for effect in effects if effect.kind == WRITE]
    reported = [path for path in written if strays.is_as_reported(_name(path, repo))]
    return {_name(path, repo) for path in reported if paths.is_within(path, undoing)}


def _is_index_lock(path: str) -> bool:
    """Also that of a linked work tree or a submodule."""
    folder, name = os.path.split(path.rstrip("/"))
    return name == "index.lock" and os.path.isfile(f"{folder}/HEAD")


def _adopted(repos: list[Repo]) -> Repo | None:
    return next(filter(is_adopted, repos), None)


def _name(path: str, repo: Repo) -> str:
    return path[len(repo.root.rstrip("/")) + 1 :]
