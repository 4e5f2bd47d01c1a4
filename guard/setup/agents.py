"""Wires guard's hook into each agent's settings."""

import glob
import os
import shutil

from guard import clients, layout
from guard.clients import command_lines
from guard.clients.claude import Claude
from guard.repo import Repo
from guard.setup import hookfile, kit, launcher
from guard.setup.ledger import Ledger
from guard.util import blocks, git, paths

TRUST_CODEX = "Codex skips a new or changed hook in silence: start `codex`, trust this project, then /hooks."


def is_installed(client: str) -> bool:
    """Whether a client is on PATH, or has a folder in the home, as an editor's extension does."""
    on_path = shutil.which(client) or shutil.which(f"{client}-agent")
    return bool(on_path) or os.path.isdir(os.path.expanduser(f"~/.{client}"))


def is_used(repo: Repo, client: str) -> bool:
    signs = clients.load(client).signs
    if not signs or is_installed(client):
        return True
    found = [name for sign in signs for name in glob.glob(sign, root_dir=repo.root, recursive=True)]
    return any(name != layout.CURSOR_RULE and os.path.isfile(repo.path(name)) for name in found)


def settings_files(repo: Repo, shared: bool) -> dict[str, str]:
    """Each settings file that gets the hook, with its client. Raises if one of them cannot be read."""
    files = {clients.load(client).settings: client for client in clients.CLIENTS if is_used(repo, client)}
    if shared or "hook claude" in repo.text(Claude.shared_settings):
        files[Claude.shared_settings] = "claude"
    for name in files:
        hookfile.load(repo.text(name), name)
    return files


def wire(ledger: Ledger, files: dict[str, str], shared: bool) -> None:
    """Write the hook into each settings file, here and in the other work trees where `guard init` has run."""
    repo = ledger.repo
    roots = {name: _work_trees_with(ledger, name) for name in files}
    _exclude(ledger, list(files), shared)
    for name, client in files.items():
        # Claude Code runs a command once, however many of its settings files give it.
        portable = shared or (client == "claude" and Claude.shared_settings in files)
        for root in dict.fromkeys([repo.root, *roots[name]]):
            _wire_file(ledger, root, name, client, portable, shared)
    if shared and (hidden := git.ignored(repo.root, files.keys() - {Claude.settings})):
        ledger.todo.append(f"Git ignores what you share. Run: git add -f {' '.join(sorted(hidden))}")


def _work_trees_with(ledger: Ledger, name: str) -> list[str]:
    """The roots of the work trees where `guard init` wrote this file and git ignores it."""
    roots = [path.removesuffix(f"/{name}") for path in ledger.files() if path.endswith(f"/{name}")]
    return [root for root in roots if os.path.exists(f"{root}/{name}") and git.ignored(root, [name])]


def _wire_file(ledger: Ledger, root: str, name: str, client: str, portable: bool, shared: bool) -> None:
    path = os.path.join(root, name)
    folder = os.path.dirname(name)
    if os.path.isfile(os.path.join(root, folder)):  # some versions of Codex leave an empty file `.codex`
        ledger.todo.append(f"{folder} is a file, so {client} has no hook. Delete it, and run `guard init`.")
        return
    is_private = not (portable or os.path.islink(path)) and git.ignored(root, [name])
    commands = command_lines.hook_commands(client) if is_private else launcher.for_agent(client)
    before = paths.text(path)
    text = hookfile.put(before, name, clients.load(client).wiring(commands))
    if text == before:
        return
    if hookfile.has_guard(before) and not shared and not git.ignored(root, [name]):
        ledger.todo.append(f"{name} has another version's hooks. To renew them: guard init --shared")
        return
    if client == "codex":
        ledger.todo.append(TRUST_CODEX)
    ledger.put(path, text, f"the hook for {client}")


def _exclude(ledger: Ledger, names: list[str], shared: bool) -> None:
    """Have git ignore the files that are not to be committed, but no settings file that exists already."""
    repo = ledger.repo
    path = f"{repo.common_dir}/info/exclude"
    text = paths.text(path)
    private = [Claude.settings]
    lines = {Claude.worktrees, *(f"/{name}" for name in kit.UNCOMMITTED)}
    if not shared:
        private += [name for name in names if not os.path.lexists(repo.path(name))]
        lines.update(blocks.find(text))
    for name in private:
        real = paths.resolve(name, repo.root, follow=False)[0]  # its folder may be a link
        if inside := paths.relative(real, repo.root):
            lines.add(f"/{inside}")
    ledger.put(path, blocks.put(text, sorted(lines)), "keeps this clone's own files out of git")
