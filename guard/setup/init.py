"""`guard init`: adds what is missing, keeps what is there, and says what is left for the person."""

import json
import os
import re
import shlex
import shutil
import sys
from importlib import metadata
from os.path import dirname, exists, isfile, lexists, realpath

from guard import git, layout, person, state
from guard.errors import REINSTALL, GuardError
from guard.evidence import checks
from guard.hook.clients import CLIENTS, Claude
from guard.policy import Policy
from guard.repo import Repo
from guard.secrets import mod
from guard.settings import Settings
from guard.setup import githooks, json_files, proposals, wiring
from guard.util import blocks, paths, screen
from guard.util.json_objects import Json

# Includes nothing where guard is not installed, even if another program has its name.
INCLUDE = "-include $(shell command -v guard-steps >/dev/null && guard makefile 2>/dev/null)"
VARIABLE = "${{ vars.GUARD_SOURCE }}"
# A URL that CI can fetch without a key. It cannot hold a password, a query or a workflow expression.
PUBLIC_URL = r"git\+https://(?!127\.)[\w-]+(\.[\w-]+)+(:\d+)?/[\w./~-]+@\w+"


def run(user: bool, shared: bool, ci: bool) -> int:
    if any(exists(f"{folder}/CACHEDIR.TAG") for folder in paths.with_parents(dirname(sys.prefix))):
        raise GuardError(
            "this guard runs from a cache, as under `uvx`. Once that is cleaned, its hooks would stop everything. Install guard with `uv tool install` or `pipx install`, then run `guard init`."
        )
    writer = Writer()
    if user:
        _set_up_user(writer)
    if shared or ci or not user:
        _set_up_clone(writer, Repo.here(), shared, ci)
    screen.section("Written", writer.done)
    screen.section("Left for you", dict.fromkeys(writer.todo))
    screen.say("Next: guard doctor" if writer.done else "guard is set up already.\nNext: guard doctor")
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

    def add(self, path: str, text: str) -> bool:
        return not lexists(path) and self.put(path, text)

    def wire(self, path: str, client: str, form: str, more: Json) -> None:
        wanted = ({"version": 1} if client in ("cursor", "copilot") else {}) | more
        wanted["hooks"] = wiring.hooks(client.replace("copilot", "claude"), form)
        if isfile(dirname(path)):  # some versions of Codex leave an empty file `.codex`
            self.todo.append(
                f"{dirname(path)} is a file, so {client} has no hook. Delete it, and run this again."
            )
        elif self.put(path, json_files.put(paths.text(path), path, wanted)) and client == "codex":
            self.todo.append(wiring.TRUST_CODEX)


def _set_up_user(writer: Writer) -> None:
    installed = list(filter(wiring.is_installed, wiring.USER_FILES))
    for client in installed:
        writer.wire(wiring.user_file(client), client, "user", {})
    if "claude" in installed:
        mod.write(f"{wiring.home('claude')}/skills/{mod.NAME}")
    writer.todo.append("After you install another agent, run `guard init --user` again.")
    state.write("user", "")


def _set_up_clone(writer: Writer, repo: Repo, shared: bool, ci: bool) -> None:
    Settings(repo.read).rules()  # with a broken policy, the hooks would refuse everything
    is_adoption = not Settings.at(repo, "HEAD", "HEAD").exist()
    python, _, script = map(shlex.quote, layout.command())
    start = f'[ -f {script} ] && [ -x {python} ] && exec {python} -I {script} "$@"'
    lost = f"guard is missing from this machine, or its Python is. {REINSTALL} To go on without guard, a person deletes $0."
    _wire_clients(writer, repo, shared)
    writer.put(f"{repo.store}/run", f'#!/bin/sh\n{start}\necho "{lost}" >&2\nexit 2\n')
    os.chmod(f"{repo.store}/run", 0o755)
    githooks.install(repo, in_work_tree=is_adoption or shared)
    person.remember_environment(repo)
    if is_adoption:
        git.run(repo, "config", "guard.adopted", "true")
        _give_the_kit(writer, repo)
    if ci and writer.add(repo.path(layout.WORKFLOW), workflow()):
        writer.todo.append("On GitHub, make `guard` a required check and create the label `no-task`.")
    writer.todo += _left_to_do(repo, is_adoption)


def _wire_clients(writer: Writer, repo: Repo, shared: bool) -> None:
    """A file that git ignores names this installation. One that is committed is renewed only with --shared."""
    files = {each.settings: name for name, each in CLIENTS.items() if wiring.is_used(repo, name)}
    private = [Claude.settings, *(name for name in files if not repo.has(name))]
    if shared or "hook claude" in repo.text(wiring.SHARED):
        files[wiring.SHARED] = "claude"
    exclude = paths.text(f"{repo.common_dir}/info/exclude")
    rows = {"**/.claude/worktrees/", *(f"/{name}" for name in private[: 1 if shared else None])}
    writer.put(
        f"{repo.common_dir}/info/exclude",
        blocks.put(exclude, sorted(rows.union(() if shared else blocks.find(exclude)))),
    )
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
    name = proposals.makefile(repo)
    if not (re.search(r"guard makefile|\.ai/steps\.mk", repo.text(name)) or git.ignored(repo, [name])):
        writer.put(repo.path(name), blocks.put(repo.text(name), [INCLUDE]))
    if re.search(
        "prettier|oxfmt",
        " ".join(os.listdir(repo.root)) + repo.text("package.json") + repo.text(layout.PRE_COMMIT_CONFIG),
    ):
        ours = [
            f"/{name}" for name in (".ai/", layout.WORKFLOW, *(each.settings for each in CLIENTS.values()))
        ]
        writer.put(repo.path(layout.PRETTIER_IGNORE), blocks.put(repo.text(layout.PRETTIER_IGNORE), ours))


def workflow() -> str:
    """It installs the commit that this guard came from, if that has a public URL."""
    origins = [
        json.loads(each.read_text("direct_url.json") or "{}")
        for each in metadata.distributions(name="guard-steps")
    ]
    urls = [f"git+{each['url']}@{each['vcs_info']['commit_id']}" for each in origins if "vcs_info" in each]
    source = next((url for url in urls if re.fullmatch(PUBLIC_URL, url)), VARIABLE)
    return paths.text(f"{layout.STARTER}/templates/guard.yml").replace(VARIABLE, source)


def _left_to_do(repo: Repo, is_adoption: bool) -> list[str]:
    """What would stop the next commit or the first task."""
    policy = Policy(Settings(repo.read).rules(), repo)
    secrets = filter(policy.secrets.matches, git.project_files(repo))
    todo = [
        f"{name} looks like a secret. If it is one, add it to .gitignore and keep it out of git."
        for name in secrets
    ]
    if not checks.load(repo):
        todo.append(f"Write your test command in {layout.CHECKS}: no task can pass without one.")
    if VARIABLE in repo.text(layout.WORKFLOW):
        todo.append(
            f"In {layout.WORKFLOW}, replace {VARIABLE} with guard's URL, git+https://HOST/PATH@COMMIT."
        )
    if not shutil.which("guard-steps"):
        todo.append(f"Add {dirname(sys.executable)} to PATH, so that `make` and your agents find guard.")
    if is_adoption:
        todo.append("Read the proposals in .ai/, then: git add -A && git commit -m 'Adopt guard'")
        todo.append("Push or merge that commit before the first task, whose change it would join.")
    return todo
