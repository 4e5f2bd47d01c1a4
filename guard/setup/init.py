"""`guard init`: adds what is missing, keeps what is there, and says what is left for the person."""

import json
import os
import re
import shlex
import shutil
import sys
import textwrap
from importlib import metadata

from guard import git, layout, person, settings, state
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
from guard.util.text import shell_word

# Includes nothing where guard is not installed, even if another program has its name.
INCLUDE = "-include $(shell command -v guard-steps >/dev/null && guard makefile 2>/dev/null)"
UNCOMMITTED = {f".ai/schemas/{name}.schema.json": "" for name in settings.NAMES}  # for editors
UNCOMMITTED[".ai/.ignore"] = "/tasks/\n/allowances/\n/schemas/\n"  # for `rg --hidden`
VARIABLE = "${{ vars.GUARD_SOURCE }}"
# A URL that CI can fetch without a key. It cannot hold a password, a query or a workflow expression.
PUBLIC_URL = r"git\+https://(?!127\.)[\w-]+(\.[\w-]+)+(:\d+)?/[\w./~-]+@\w+"
PRE_COMMIT_ENTRY = """\
- repo: local
  hooks:
    - id: guard
      name: guard
      entry: sh -c 'if command -v guard-steps >/dev/null; then guard check --staged; fi'
      language: system
      always_run: true
      pass_filenames: false
      stages: [pre-commit]
"""


def run(user: bool, shared: bool, ci: bool) -> int:
    if any(
        os.path.exists(f"{folder}/CACHEDIR.TAG") for folder in paths.with_parents(os.path.dirname(sys.prefix))
    ):
        cure = "Install guard with `uv tool install` or `pipx install`, then run `guard init`."
        raise GuardError(
            f"this guard runs from a cache, as under `uvx`. Once that is cleaned, its hooks would stop everything. {cure}"
        )
    if user and (shared or ci):
        raise GuardError("--shared and --ci set a project up. Run them there, without --user.")
    writer = Writer(None if user else Repo.here())
    if writer.repo:
        _set_up_clone(writer, writer.repo, shared, ci)
    else:
        _set_up_user(writer)
    screen.section("Written", writer.done)
    screen.section("Left for you", dict.fromkeys(writer.todo))
    screen.say("Next: guard doctor" if writer.done else "guard is set up already.\nNext: guard doctor")
    return 0


class Writer:
    """Writes files, and collects the lines that `guard init` prints."""

    def __init__(self, repo: Repo | None) -> None:
        self.repo = repo
        self.done: list[str] = []
        self.todo: list[str] = []

    def put(self, path: str, text: str) -> bool:
        """Write through a link, unless that leads out of the repository. Returns whether the file changed."""
        real = os.path.realpath(path)
        shown = os.path.relpath(path, self.repo.root) if self.repo else paths.from_home(path)
        if text == paths.text(real):
            return False
        if self.repo and not paths.is_within(
            real, [self.repo.root, self.repo.main_root(), os.path.realpath(self.repo.common_dir)]
        ):
            self.todo.append(f"{shown} leads out of the repository, so it was left as it is.")
            return False
        paths.write(real, text, mode=os.stat(real).st_mode if os.path.exists(real) else 0)
        self.done.append(shown)
        return True

    def add(self, path: str, text: str) -> bool:
        return not os.path.lexists(path) and self.put(path, text)

    def wire(self, path: str, client: str, form: str, more: Json) -> None:
        wanted = ({"version": 1} if client in ("cursor", "copilot") else {}) | more
        wanted["hooks"] = wiring.hooks(client.replace("copilot", "claude"), form)
        if os.path.isfile(os.path.dirname(path)):  # some versions of Codex leave an empty file `.codex`
            self.todo.append(
                f"{os.path.dirname(path)} is a file, so {client} has no hook. Delete it, and run this again."
            )
        elif self.put(path, json_files.put(paths.text(path), path, wanted)) and client == "codex":
            self.todo.append(wiring.TRUST_CODEX)


def _set_up_user(writer: Writer) -> None:
    installed = list(filter(wiring.is_installed, wiring.USER_FILES))
    for client in installed:
        writer.wire(wiring.user_file(client), client, "user", {})
    if "claude" in installed:
        mod.write(f"{wiring.home('claude')}/skills/{mod.NAME}")
    if not installed:
        writer.todo.append("No agent is installed yet. Install one, and run `guard init --user` again.")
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
        git.run(repo.root, "config", "guard.adopted", "true")
        _give_the_kit(writer, repo)
    for name in git.ignored(repo.root, list(UNCOMMITTED)):
        writer.put(repo.path(name), UNCOMMITTED[name] or os.fsdecode(layout.starter(name) or b""))
    config = repo.text(layout.PRE_COMMIT_CONFIG)
    first = re.search(r"(?m)^repos:.*\n(?=(?:\s*(?:#.*)?\n)*( *)- )", config)
    if shared and first and not re.search(r"id: guard\s", config):
        entry = textwrap.indent(PRE_COMMIT_ENTRY, first[1]).splitlines()
        writer.put(repo.path(layout.PRE_COMMIT_CONFIG), blocks.put(config, entry, at=first.end()))
    if ci and writer.add(repo.path(layout.WORKFLOW), workflow()):
        writer.todo.append("On GitHub, make `guard` a required check and create the label `no-task`.")
    writer.todo += _left_to_do(repo, is_adoption)


def _wire_clients(writer: Writer, repo: Repo, shared: bool) -> None:
    """A file that git ignores names this installation. One that is committed is renewed only with --shared."""
    files = {each.settings: name for name, each in CLIENTS.items() if wiring.is_used(repo, name)}
    private = [Claude.settings, *(name for name in files if not os.path.lexists(repo.path(name)))]
    if shared or "hook claude" in repo.text(wiring.SHARED):
        files[wiring.SHARED] = "claude"
    exclude = paths.text(f"{repo.common_dir}/info/exclude")
    rows = {
        "**/.claude/worktrees/",
        *(f"/{name}" for name in (*UNCOMMITTED, *private[: 1 if shared else None])),
    }
    writer.put(
        f"{repo.common_dir}/info/exclude",
        blocks.put(exclude, sorted(rows.union(() if shared else blocks.find(exclude)))),
    )
    ignored = git.ignored(
        repo.root, [name for name in files if os.path.realpath(repo.path(name)) == repo.path(name)]
    )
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
    if not (re.search(r"guard makefile|\.ai/steps\.mk", repo.text(name)) or git.ignored(repo.root, [name])):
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
    secrets = filter(policy.secrets.matches, git.project_files(repo.root))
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
        todo.append(
            f"Add {os.path.dirname(sys.executable)} to PATH, so that `make` and your agents find guard."
        )
    if git.ignored(repo.root, [f"{layout.POLICIES}/protected-files.yaml"]):
        todo.append("Git ignores .ai/, and the git hooks and CI read the committed policy. Stop ignoring it.")
    changed = [
        name for name in proposals.uncommitted(repo) if layout.is_own(name) or policy.protected.matches(name)
    ]
    if is_adoption:
        todo.append("Read the proposals in .ai/, then: git add -A && git commit -m 'Adopt guard'")
        todo.append("Push or merge that commit before the first task, whose change it would join.")
    elif changed:
        todo.append(f"Before you commit protected files: guard allow {' '.join(map(shell_word, changed))}")
    return todo
