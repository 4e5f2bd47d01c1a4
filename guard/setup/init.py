"""`guard init`: adds what is missing, keeps what is there, and says what is left for the person."""

import os
import shutil
import sys

from guard import git, layout, screen
from guard.evidence import written
from guard.person import environment
from guard.repo import Repo
from guard.settings import Settings
from guard.setup import agents, githooks, kit, launcher, proposals, suites
from guard.setup.ledger import Ledger
from guard.text import shell_word


def run(shared: bool, ci: bool) -> int:
    repo = Repo.here()
    launcher.require_lasting()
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
    _look_ahead(ledger, is_adoption)

    screen.section("Done", ledger.done)
    if not ledger.done:
        screen.say("guard is set up already. Nothing was changed.")
    screen.section("Left for you", dict.fromkeys(ledger.left))
    screen.say("Next: guard doctor")
    return 0


def _look_ahead(ledger: Ledger, is_adoption: bool) -> None:
    """Name what would stop the next commit or the first task."""
    repo, left = ledger.repo, ledger.left
    policy = Settings(repo.read).policy(repo.folds_case())
    tracked = set(git.tracked(repo.root))
    for name in filter(policy.secrets.matches, git.project_files(repo.root)):
        state = "is tracked" if name in tracked else "is not ignored"
        untrack = f"replace it, run `git rm --cached {shell_word(name)}` and " if name in tracked else ""
        left.append(f"{name} looks like a secret and {state}. If it is one, {untrack}add it to .gitignore.")
    if suites.are_missing(repo):
        left.append(f"Write your test command in {suites.FILE}: no task can pass without one.")
    if not shutil.which("guard-steps"):
        left.append(f"`make plan` needs guard-steps on PATH. Add {os.path.dirname(sys.executable)} to it.")
    if git.ignored(repo.root, [f"{layout.POLICIES}/protected-files.yaml"]):
        left.append("Git ignores .ai/, and the git hooks and CI read the committed policy. Stop ignoring it.")

    changed = git.uncommitted(repo.root)
    held = [name for name in changed if layout.is_own(name) or policy.protected.matches(name)]
    if is_adoption:
        held = [name for name in held if not (layout.is_own(name) or name in layout.ADOPTION)]
    if held:
        left.append(f"Before you commit protected files: guard allow {' '.join(map(shell_word, held))}")
    if is_adoption:
        left.append("Read the proposals in .ai/, then: git add -A && git commit -m 'Adopt guard'")
        if git.remotes(repo.root):
            left.append("Push or merge that commit before the first task, whose change it would join.")
