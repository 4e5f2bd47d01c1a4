"""`guard init`: adds what is missing, keeps what is there, and says what is left for the person."""

import os
import shutil
import sys

from guard import layout
from guard.evidence import written
from guard.person import environment
from guard.policy import Policy
from guard.repo import Repo
from guard.settings import Settings
from guard.setup import agents, githooks, kit, launcher, proposals, suites
from guard.setup.ledger import Ledger
from guard.util import git, screen
from guard.util.text import shell_word


def run(shared: bool, ci: bool) -> int:
    repo = Repo.here()
    launcher.refuse_cached_installation()
    settings_files = agents.settings_files(repo, shared)
    Settings(repo.read).rules()  # with a broken policy, the hooks would refuse everything
    if not os.path.samefile(repo.root, "."):
        screen.say(f"Setting up the whole repository at {repo.root}. Paths below start there.")
    is_adoption = not (git.commit(repo.root, "HEAD") and Settings.at(repo, "HEAD", "HEAD").exist())
    ledger = Ledger(repo)
    launcher.install(ledger)
    environment.remember(repo)
    written.start(repo)
    githooks.wire(ledger, shared)  # first, so that no proposed pattern refuses the scripts that this edits
    if is_adoption or not kit.is_written(repo):
        files = git.project_files(repo.root)
        proposals.add(ledger, files)
        kit.hide_records(ledger, files, list(settings_files))
        kit.include_stages(ledger)
        proposals.add_ci_runs_tests(ledger, files)
    agents.wire(ledger, settings_files, shared)
    kit.write_uncommitted(ledger)
    if shared:
        githooks.share(ledger)
    if ci:
        kit.add_workflow(ledger)
    _report_next_steps(ledger, is_adoption)

    screen.section("Done", ledger.done)
    if not ledger.done:
        screen.say("guard is set up already. Nothing was changed.")
    screen.section("Left for you", dict.fromkeys(ledger.todo))
    screen.say("Next: guard doctor")
    return 0


def _report_secrets(ledger: Ledger, policy: Policy) -> None:
    root = ledger.repo.root
    tracked = git.tracked(root)
    for name in filter(policy.secrets.matches, git.project_files(root)):
        advice = "is not ignored. If it is one,"
        if name in tracked:
            advice = f"is tracked. If it is one, replace it, run `git rm --cached {shell_word(name)}` and"
        ledger.todo.append(f"{name} looks like a secret and {advice} add it to .gitignore.")


def _report_next_steps(ledger: Ledger, is_adoption: bool) -> None:
    """Tell the person what would stop the next commit or the first task."""
    repo = ledger.repo
    todo = ledger.todo
    policy = Settings(repo.read).policy(repo.folds_case())
    _report_secrets(ledger, policy)
    if suites.are_missing(repo):
        todo.append(f"Write your test command in {suites.FILE}: no task can pass without one.")
    if not shutil.which("guard-steps"):
        todo.append(f"`make plan` needs guard-steps on PATH. Add {os.path.dirname(sys.executable)} to it.")
    if git.ignored(repo.root, [f"{layout.POLICIES}/protected-files.yaml"]):
        todo.append("Git ignores .ai/, and the git hooks and CI read the committed policy. Stop ignoring it.")

    changed = git.uncommitted(repo.root)
    protected = [name for name in changed if layout.is_own(name) or policy.protected.matches(name)]
    if is_adoption:
        protected = [name for name in protected if not (layout.is_own(name) or name in layout.ADOPTION)]
    if protected:
        todo.append(f"Before you commit protected files: guard allow {' '.join(map(shell_word, protected))}")
    if is_adoption:
        todo.append("Read the proposals in .ai/, then: git add -A && git commit -m 'Adopt guard'")
        if git.remotes(repo.root):
            todo.append("Push or merge that commit before the first task, whose change it would join.")
