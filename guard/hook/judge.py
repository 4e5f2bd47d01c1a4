"""Holds a call's effects to the rules. Each path goes by the policy and the tasks of its own repository."""

import os
import re
from os.path import basename, dirname, realpath

from guard import git, layout, policy, rules, state
from guard.effects import COPY, DESTROY, DISCARD, LEAVE_BRANCH, READ, REMOVE, SEARCH, WRITE, Effect, targets
from guard.policy import Policy
from guard.repo import Repo
from guard.rules import Finding
from guard.util import paths
from guard.util.patterns import name_matches
from guard.util.text import shell_word, some, unique

# Settings in the home folder that can switch hooks off or redirect them.
USER_SETTINGS = """.copilot/config.json .copilot/settings.json .gitconfig .config/git/config .huskyrc
.config/husky/init.sh .claude/skills/guard-mask""".split()
VARIABLE = r"(?m)^(?:export +)?([A-Za-z_][\w.]{0,39}) *=(?!=*\s*$)"
USE_UNSEEN = "To use its variables unseen, `source` it or pass `--env-file`."


class Judge:
    """`repo` is the project that the agent works in, if any."""

    def __init__(self, repo: Repo | None, masks: bool = True) -> None:
        self.repo = repo
        self.policy = policy.of_work_tree(repo)
        denied = [row.split("\t") for row in os.environ.get("GUARD_DENY", "").splitlines()]
        self.policy.deny = self.policy.deny + denied
        self._masks = masks
        self._owners: dict[str, Repo | None] = {}
        self._policies = {repo.root: self.policy} if repo else {}

    def owner(self, path: str) -> Repo | None:
        """The repository whose policy governs a path. A scratch one in a temporary folder has none."""
        folder = dirname(path)
        if folder not in self._owners:
            around = Repo.around(folder)
            ours = [each for each in around if each.root in self._policies or each.has_policy()]
            if around and not ours and not _is_temporary(path):
                ours = around
            self._owners[folder] = next(iter(ours), None)
        return self._owners[folder]

    def policy_of(self, repo: Repo) -> Policy:
        if repo.root not in self._policies:
            self._policies[repo.root] = policy.of_work_tree(repo)
        return self._policies[repo.root]

    def is_allowed(self, effect: Effect) -> bool:
        return rules.is_allowed(effect, self.policy)

    def findings(self, effects: list[Effect]) -> list[Finding]:
        """The rules that these effects break. A command under `allow:` may do anything but change a gate."""
        vouched = [each for each in effects if self.is_allowed(each)] if self.policy.allow else []
        others = [each for each in effects if each not in vouched]
        found = [*map(self._judge, others), *self._judge_writes(others)]
        return rules.distinct([*found, *filter(rules.changes_a_gate, self._judge_writes(vouched))])

    def _judge(self, effect: Effect) -> Finding | None:
        if effect.kind == READ:
            return self._judge_read(effect.target)
        if effect.kind == COPY or (effect.kind == SEARCH and not self._masks):
            return self._judge_folder(effect)
        if effect.kind == LEAVE_BRANCH:
            return self._judge_branch(effect)
        is_in_a_script = effect.kind == DESTROY and effect.via[1:]
        if is_in_a_script and self.repo and _is_a_check(self.repo, " ".join(effect.via[0])):
            return None  # a suite resets its own database
        return rules.judge_action(effect, self.policy)

    def is_secret(self, path: str) -> bool:
        repo = self.owner(path)
        if repo:
            is_listed = self.policy_of(repo).secrets.matches(path[len(repo.root) + 1 :])
            may_hold_credentials = paths.is_within(paths.home(), [repo.root]) or "/." in repo.root
            if not (is_listed or may_hold_credentials):
                return False
        else:
            is_listed = policy.of_work_tree(None).secrets.matches(basename(path)) and not _is_temporary(path)
        from guard.secrets import credentials

        if is_listed and paths.INSTALLED.isdisjoint(path.split("/")) and not credentials.is_public_key(path):
            return True
        return credentials.is_credential(path)

    def _judge_read(self, path: str) -> Finding | None:
        if not self.is_secret(path):
            return None
        from guard.secrets import credentials

        names = unique(re.findall(VARIABLE, credentials.text_of(path)))
        keys = f" It sets: {some(names, 60)}." if names else ""
        return Finding("secret", self.shown(path), f"a secret may not be read.{keys} {USE_UNSEEN}")

    def _judge_folder(self, effect: Effect) -> Finding | None:
        """Refuse to copy or search a folder with a secret in it, unless that is left out by name."""
        from guard.secrets import credentials, values

        repo = self.owner(f"{effect.target}/")
        inside = values.secret_files(repo.root) if repo else credentials.existing()
        for path in inside:
            name = paths.relative(path, effect.target)
            if name is not None and not _is_left_out(name, effect) and self.is_secret(path):
                option = f"--exclude={shell_word(basename(path))}"
                cure = f"Name only what you need, or give grep, rsync or tar `{option}`."
                cure += " `rg` skips what git ignores." if effect.kind == SEARCH else ""
                return Finding("secret", self.shown(path), f"this would {effect.kind} a secret. {cure}")
        return None

    def _judge_branch(self, effect: Effect) -> Finding | None:
        """Once the task is reviewed and pushed, the agent may leave its branch."""
        from guard.tasks import branches

        repo = Repo.holding(effect.target)
        scopes = branches.scopes(repo) if repo else []
        if not (repo and scopes) or branches.is_handed_in(repo):
            return None
        return rules.judge_branches(effect, scopes)

    def _judge_writes(self, effects: list[Effect]) -> list[Finding]:
        written = targets([each for each in effects if each.is_judged], WRITE)
        # A lock that a killed git has left holds nothing, and git itself says to remove it.
        written = [path for path in written if not path.endswith("/index.lock")]
        gates = self._gate_files() if written else ()
        found = []
        names: dict[str, list[str]] = {}  # by the root of their repository
        for path in written:
            if f"{path}/".startswith(gates):
                found.append(rules.gate_file(path))
            elif repo := self.owner(path):
                names.setdefault(repo.root, []).append(path[len(repo.root) + 1 :])
        for root, inside in names.items():
            repo = Repo(root)
            if ".git" not in inside:  # or else another repository goes as a whole
                undone = undone_strays(repo, effects)
                found += self._judge_names(repo, [name for name in inside if name not in undone])
        return found

    def _gate_files(self) -> tuple[str, ...]:
        """The files and folders that make the gates run: guard itself, git's folders and hook settings."""
        places = [realpath(f"{paths.home()}/{name}") for name in (*layout.CLIENT_SETTINGS, *USER_SETTINGS)]
        if self.repo:
            places += [self.repo.path(".git"), self.repo.path(".husky/_"), self.repo.common_dir]
        return tuple(f"{place}/" for place in (layout.PACKAGE, state.folder(), *places))

    def _judge_names(self, repo: Repo, names: list[str]) -> list[Finding]:
        """Git is asked whether a task has landed, and what it ignores, only if that decides something."""
        from guard.tasks import branches

        rulebook = self.policy_of(repo)

        def apply(names: list[str], merged_too: bool) -> list[Finding]:
            scopes = branches.scopes(repo, merged_too) if names else []
            return rules.distinct([rules.judge_agent_write(name, rulebook, scopes) for name in names])

        found = apply(names, merged_too=True)
        if not found:
            return []
        from guard.snapshots.scratch import is_output

        spared = [each.path for each in found if each.rule == "scope" or is_output(each.path)]
        ignored = git.ignored(repo, spared + [f"{name}/" for name in spared if not repo.has(name)])
        rest = [each.path for each in found if ignored.isdisjoint((each.path, f"{each.path}/"))]
        return apply(rest, merged_too=False)

    def shown(self, path: str) -> str:
        return (self.repo and paths.relative(path, self.repo.root)) or path


def undone_strays(repo: Repo, effects: list[Effect]) -> list[str]:
    """The stray writes that an agent was told of, and that it now deletes or has git put back."""
    undoing = targets(effects, REMOVE, DISCARD)
    told = state.recall(state.note_of(repo.root, "strays")) if undoing else {}
    as_told = [name for name, stamp in told.items() if stamp == paths.stamp([repo.path(name)])]
    return [name for name in as_told if paths.is_within(repo.path(name), undoing)]


def _is_a_check(repo: Repo, command: str) -> bool:
    from guard.evidence import checks

    return any(f" {command} " in f" {check.command} " for check in checks.load(repo))


def _is_left_out(name: str, effect: Effect) -> bool:
    """`name` lies in the effect's folder."""
    whole = f"/{basename(effect.target)}/{name}/"
    return any(name_matches(f"*/{each.removeprefix('./').strip('/')}/*", whole) for each in effect.excluded)


def _is_temporary(path: str) -> bool:
    from guard.snapshots import scratch

    return scratch.is_temporary(path)
