"""`guard init`: adds what is missing, keeps what is there, and says what is left for the person."""

import json
import os
import re
import shlex
import sys
from importlib import metadata
from os.path import dirname, exists, isfile, lexists, realpath

from guard import git, layout, person, policy, state
from guard.errors import REINSTALL, GuardError
from guard.evidence import checks
from guard.hook.clients import CLIENTS, Claude
from guard.repo import Repo
from guard.secrets import mod
from guard.settings import Settings
from guard.setup import githooks, json_files, proposals, wiring
from guard.util import blocks, paths, screen
from guard.util.json_objects import Json

# Includes nothing where guard is not installed, even if another program has its name.
INCLUDE = "-include $(shell command -v guard-steps >/dev/null && guard makefile 2>/dev/null)"
MAX_FILES = 8  # that an adoption commits
VARIABLE = "${{ vars.GUARD_SOURCE }}"
# A URL that CI can fetch without a key. It cannot hold a password, a query or a workflow expression.
PUBLIC_URL = r"https://(?!127\.)[\w-]+(\.[\w-]+)+(:\d+)?/[\w./~-]+"
LAUNCHER = """#!/bin/sh
[ -f {script} ] && [ -x {python} ] && exec {python} -I {script} "$@"
echo "guard is missing from this machine, or its Python is. {cure}" >&2
echo "To go on without guard, a person deletes $0." >&2
exit 2
"""


def run(user: bool, shared: bool, ci: bool) -> int:
    if any(exists(f"{folder}/CACHEDIR.TAG") for folder in paths.with_parents(dirname(sys.prefix))):
        raise GuardError(
            "this guard runs from a cache, as under `uvx`. Once that is cleaned, its hooks would stop "
            "everything. Install guard with `uv tool install` or `pipx install`, then run `guard init`."
        )
    writer = Writer()
    if user:
        _set_up_user(writer)
    if shared or ci or not user:
        _set_up_clone(writer, Repo.here(), shared, ci)
    screen.section("Written", writer.done)
    screen.section("Left for you", writer.todo)
    screen.say("Next: guard doctor")
    return 0


class Writer:
    """Writes files, and collects the lines that `guard init` prints."""

    def __init__(self) -> None:
        self.done: list[str] = []
        self.todo: list[str] = []

    def put(self, path: str, text: str) -> bool:
        """Write through a link, and keep the mode. Returns whether the file changed."""
        if text == paths.text(path):
            return False
        paths.rewrite(path, text)
        self.done.append(paths.relative(path, os.getcwd()) or paths.from_home(path))
        return True

    def put_block(self, path: str, lines: list[str]) -> None:
        """A file with no last line break stays so, which tells `guard uninstall` to leave none."""
        old = paths.text(path)
        new = blocks.put(old, lines)
        self.put(path, new if not old or old.endswith("\n") else new.rstrip())

    def add(self, path: str, text: str) -> bool:
        return not lexists(path) and self.put(path, text)

    def wire(self, path: str, client: str, form: str, wanted: Json) -> None:
        """Put guard's hooks into a client's settings, after the other keys that are `wanted`."""
        if client in ("cursor", "copilot"):
            wanted["version"] = 1
        wanted["hooks"] = wiring.hooks(client.replace("copilot", "claude"), form)
        if isfile(dirname(path)):  # some versions of Codex leave an empty file `.codex`
            self.todo.append(f"{dirname(path)} is a file, so {client} has no hook. Delete it and try again.")
        elif self.put(path, json_files.put(paths.text(path), path, wanted)) and client == "codex":
            self.todo.append(wiring.TRUST_CODEX)


def _set_up_user(writer: Writer) -> None:
    for client in filter(wiring.is_installed, wiring.USER_FILES):
        writer.wire(wiring.user_file(client), client, "user", {})
    if wiring.is_installed("claude"):
        mod.write(user_mod())
    writer.todo.append("Only the agents that are installed now are wired. For a later one, run this again.")
    state.write("user", "")


def user_mod() -> str:
    """The folder from which Claude Code loads the mod in every project."""
    return f"{wiring.home('claude')}/skills/{mod.NAME}"


def _set_up_clone(writer: Writer, repo: Repo, shared: bool, ci: bool) -> None:
    Settings(repo.read).rules()  # with a broken policy, the hooks would refuse everything
    is_adoption = not Settings.at(repo, "HEAD", "HEAD").exist()
    _wire_clients(writer, repo, shared)
    python, _, script = map(shlex.quote, layout.command())
    writer.put(f"{repo.store}/run", LAUNCHER.format(python=python, script=script, cure=REINSTALL))
    os.chmod(f"{repo.store}/run", 0o755)
    if is_adoption:
        git.run(repo, "config", "guard.adopted", "true")
    githooks.install(repo, in_work_tree=is_adoption or shared)
    screen.say("Git runs guard before each commit and push.")
    person.remember_environment(repo)
    if is_adoption:
        _give_the_kit(writer, repo)
    if ci and writer.add(repo.path(layout.WORKFLOW), workflow()):
        writer.todo.append("On GitHub, make `guard` a required check and create the label `no-task`.")
    writer.todo += _left_to_do(repo, is_adoption)


def _wire_clients(writer: Writer, repo: Repo, shared: bool) -> None:
    """A file that git ignores names this installation. A committed one is renewed only with --shared."""
    files = {each.settings: name for name, each in CLIENTS.items() if wiring.is_used(repo, name)}
    exclude = f"{repo.common_dir}/info/exclude"
    rows = set(blocks.find(paths.text(exclude)))
    for name in files:
        if shared:
            rows.discard(f"/{name}")
        elif not repo.has(name):
            rows.add(f"/{name}")
    writer.put_block(exclude, sorted({*rows, f"/{Claude.settings}", "**/.claude/worktrees/"}))
    if shared or "hook claude" in repo.text(wiring.SHARED):
        files[wiring.SHARED] = "claude"
    ignored = git.ignored(repo, [name for name in files if realpath(repo.path(name)) == repo.path(name)])
    for name, client in files.items():
        # Claude Code runs a command once, however many of its settings files give it.
        is_private = name in ignored and not (client == "claude" and wiring.SHARED in files)
        if shared or name in ignored or not json_files.COMMAND.search(repo.text(name)):
            more = mod.offer(repo) if name == Claude.settings and name in ignored else {}
            writer.wire(repo.path(name), client, "private" if is_private else "shared", more)


def _give_the_kit(writer: Writer, repo: Repo) -> None:
    for name, text in proposals.files(repo).items():
        writer.add(repo.path(name), text)
    tools = " ".join(os.listdir(repo.root)) + repo.text("package.json") + repo.text(layout.PRE_COMMIT_CONFIG)
    if re.search("prettier|oxfmt", tools):
        ours = [".ai/", layout.WORKFLOW, *(client.settings for client in CLIENTS.values())]
        writer.put_block(repo.path(layout.PRETTIER_IGNORE), [f"/{name}" for name in ours])
    makefile = proposals.makefile(repo)
    if re.search(r"guard makefile|\.ai/steps\.mk", repo.text(makefile)):
        return
    written = git.names(repo, "ls-files", "-mo", "--exclude-standard", ".ai", ".husky", ".prettierignore")
    if len(written) < MAX_FILES and not git.ignored(repo, [makefile]):
        writer.put_block(repo.path(makefile), [INCLUDE])
    else:
        writer.todo.append(f"To run the stages with make too, end a Makefile with: {INCLUDE}")


def workflow() -> str:
    """It installs the commit that this guard came from, if that has a public URL."""
    text = paths.text(f"{layout.STARTER}/templates/guard.yml")
    for installed in metadata.distributions(name="guard-steps"):
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        if "vcs_info" in origin and re.fullmatch(PUBLIC_URL, origin["url"]):
            return text.replace(VARIABLE, f"git+{origin['url']}@{origin['vcs_info']['commit_id']}")
    return text


def _left_to_do(repo: Repo, is_adoption: bool) -> list[str]:
    """What would stop the next commit or the first task."""
    todo = []
    for name in filter(policy.of_work_tree(repo).secrets.matches, git.project_files(repo)):
        todo.append(f"{name} looks like a secret. If it is one, add it to .gitignore and keep it out of git.")
    if not checks.load(repo):
        todo.append(f"Write your test command in {layout.CHECKS}: no task can pass without one.")
    if VARIABLE in repo.text(layout.WORKFLOW):
        todo.append(f"In {layout.WORKFLOW}, replace {VARIABLE} with guard's git+https://HOST/PATH@COMMIT.")
    if is_adoption:
        todo.append("Read the proposals in .ai/, then: git add -A && git commit -m 'Adopt guard'")
        todo.append("Push or merge that commit before the first task, whose change it would join.")
    return todo
