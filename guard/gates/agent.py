"""The first gate: judges what a tool call would do, by the work tree's policy and the branch's task."""

from __future__ import annotations

import os

from guard import layout, rules
from guard.clients import tools
from guard.effects import LEAVE_BRANCH, READ, WRITE
from guard.evidence.binding import Binding
from guard.findings import distinct
from guard.gates.cache import work_tree_policy
from guard.policy import Policy
from guard.repo import Repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guard.clients import ToolCall
    from guard.effects import Effect
    from guard.findings import Finding
    from guard.policy import Scope


class AgentGate:
    """`home` is the repository that the agent works in. A path in another one is judged by that one."""

    def __init__(self, cwd: str) -> None:
        around = Repo.around(cwd)
        self.home = _adopted(around) or next(iter(around), None)
        self._owners: dict[str, Repo | None] = {}
        self._policies: dict[str, Policy] = {}

    def effects(self, call: ToolCall) -> list[Effect]:
        return tools.effects_of(call, self._is_secret)

    def judge(self, effects: list[Effect]) -> list[Finding]:
        if not effects:
            return []
        policy = self._policy(self.home) if self.home else Policy({})
        findings: list[Finding | None] = []
        changing: dict[str, list[Effect]] = {}
        user_home = os.path.realpath(os.path.expanduser("~"))
        for effect in effects:
            if rules.is_excused(effect, policy):
                continue
            if effect.kind == READ:
                findings.append(self._judge_read(effect.target))
            elif effect.kind not in (WRITE, LEAVE_BRANCH):
                findings.append(rules.judge_action(effect, policy))
            elif effect.kind == WRITE and (finding := rules.judge_machinery(effect.target, user_home)):
                findings.append(finding)
            elif repo := self._owner(effect.target if effect.kind == WRITE else effect.target + "/"):
                changing.setdefault(repo.root, []).append(effect)
        for root, changes in changing.items():
            findings += self._judge_changes(Repo(root), changes)
        return distinct([finding for finding in findings if finding])

    def _judge_read(self, path: str) -> Finding | None:
        repo = self._owner(path)
        return rules.judge_read(_name(path, repo), self._policy(repo)) if repo else None

    def _is_secret(self, path: str) -> bool:
        return self._judge_read(path) is not None

    def _judge_changes(self, repo: Repo, effects: list[Effect]) -> list[Finding]:
        """Git is asked only where it could change the verdict, so an ordinary edit starts no process."""
        binding = Binding(repo)
        scopes = binding.scopes()
        findings = self._apply(repo, effects, scopes)
        unbound = self._apply(repo, effects, [])
        if list(map(str, findings)) == list(map(str, unbound)):
            return findings
        from guard import git
        from guard.evidence.base import release_landed

        ignored = git.ignored(repo.root, [f.path for f in findings if f.rule == "scope" and f.path])
        release_landed(binding)
        findings = self._apply(repo, effects, binding.scopes())
        return [finding for finding in findings if not (finding.rule == "scope" and finding.path in ignored)]

    def _apply(self, repo: Repo, effects: list[Effect], scopes: list[Scope]) -> list[Finding]:
        findings = [
            rules.judge_agent_write(_name(effect.target, repo), self._policy(repo), scopes)
            if effect.kind == WRITE
            else rules.judge_leaving(scopes if Repo.around(effect.target)[0].root == repo.root else [])
            for effect in effects
        ]
        return [finding for finding in findings if finding]

    def _owner(self, path: str) -> Repo | None:
        folder = os.path.dirname(path)
        if folder not in self._owners:
            around = Repo.around(folder)
            at_home = self.home and any(os.path.samefile(r.root, self.home.root) for r in around)
            self._owners[folder] = _adopted(around) or (self.home if at_home else None)
        return self._owners[folder]

    def _policy(self, repo: Repo) -> Policy:
        if repo.root not in self._policies:
            self._policies[repo.root] = work_tree_policy(repo)
        return self._policies[repo.root]


def _adopted(repos: list[Repo]) -> Repo | None:
    return next((repo for repo in repos if os.path.isdir(repo.path(layout.POLICIES))), None)


def _name(path: str, repo: Repo) -> str:
    return path[len(repo.root.rstrip("/")) + 1 :]
