"""The few files that `guard init` gives a project. Everything else is read from the package."""

import json
import os
import re

from guard import layout, settings
from guard.evidence import stage_commands
from guard.repo import Repo
from guard.setup.ledger import Ledger
from guard.util import blocks, git, paths

# Includes nothing where guard is not installed, even if another program has its name.
INCLUDE = "-include $(shell command -v guard-steps >/dev/null && guard makefile 2>/dev/null)"
ATTRIBUTES = ".ai/.gitattributes"
BIOME = ".ai/biome.json"
RECORDS = ("*.json", "*.md", "*-approved", "*-waived")
TEXTS = {
    ATTRIBUTES: "".join(f"/tasks/*/{name} linguist-generated\n" for name in RECORDS),
    BIOME: '{ "root": false, "formatter": { "enabled": false } }\n',
}
SCHEMAS = [f".ai/schemas/{name}.schema.json" for name in settings.NAMES]
SEARCH_IGNORE = ".ai/.ignore"
UNCOMMITTED = [*SCHEMAS, SEARCH_IGNORE]
VARIABLE = "${{ vars.GUARD_SOURCE }}"
# A URL that CI can fetch without a key. It cannot hold a password, a query or a workflow expression.
PUBLIC_URL = re.compile(
    r"git\+https://(?!127\.)[\w-]+(\.[\w-]+)+(:\d+)?/[\w./~-]+@\w+(#subdirectory=[\w./-]+)?"
)


def makefile(repo: Repo) -> str:
    present = os.listdir(repo.root)  # exact names, also where the file system folds case
    return repo.path(next((name for name in layout.MAKEFILES if name in present), "Makefile"))


def has_stages(repo: Repo) -> bool:
    return bool(stage_commands.INCLUDE.search(paths.text(makefile(repo))))


def is_written(repo: Repo) -> bool:
    """Whether the project has had its files. One that it has deleted since is not written again."""
    return has_stages(repo) or os.path.exists(repo.path(ATTRIBUTES))


def include_stages(ledger: Ledger) -> None:
    path = makefile(ledger.repo)
    name = ledger.name(path)
    if has_stages(ledger.repo):
        return
    if git.ignored(ledger.repo.root, [name]):  # as when CMake or Autoconf generates it
        ledger.todo.append(f"Git ignores {name}, so it has no stages. Run them as `guard-steps plan`.")
    else:
        ledger.put(path, blocks.put(paths.text(path), [INCLUDE]), "includes the stages")


def hide_records(ledger: Ledger, files: list[str], settings_files: list[str]) -> None:
    """Fold records in GitHub's diff, and keep the project's formatter away from what guard writes."""
    repo = ledger.repo
    ledger.add(ATTRIBUTES, TEXTS[ATTRIBUTES], "folds a task's records in GitHub's diff")
    if {"biome.json", "biome.jsonc"} & set(files):
        ledger.add(BIOME, TEXTS[BIOME], "keeps Biome from formatting records")
    at_root = " ".join(name for name in files if "/" not in name)
    if re.search("prettier|oxfmt", at_root + repo.text("package.json") + repo.text(layout.PRE_COMMIT_CONFIG)):
        names = [f"/{name}" for name in (".ai/", layout.WORKFLOW, *settings_files)]
        text = blocks.put(repo.text(layout.PRETTIER_IGNORE), names)
        ledger.put(repo.path(layout.PRETTIER_IGNORE), text, "leaves guard's files out")


def write_uncommitted(ledger: Ledger) -> None:
    """Write the schemas for editors and the ignore file for `rg`, unless the project commits its own."""
    texts = {name: layout.starter(name) or b"" for name in SCHEMAS}
    texts[SEARCH_IGNORE] = b"/tasks/\n/allowances/\n/schemas/\n"
    for name in git.ignored(ledger.repo.root, texts):
        if ledger.repo.read(name) != texts[name] and ledger.is_inside(ledger.repo.path(name)):
            paths.write(ledger.repo.path(name), texts[name])


def workflow() -> str:
    return paths.text(f"{layout.STARTER}/templates/guard.yml").replace(VARIABLE, _source() or VARIABLE)


def add_workflow(ledger: Ledger) -> None:
    if ledger.add(layout.WORKFLOW, workflow(), "checks each pull request"):
        ledger.todo.append("On GitHub, make `guard` a required check and create the label `no-task`.")
    if VARIABLE in ledger.repo.text(layout.WORKFLOW):
        ledger.todo.append(
            f"In {layout.WORKFLOW}, replace {VARIABLE} with guard's URL, git+https://HOST/PATH@COMMIT. "
            "The repository variable GUARD_SOURCE works too, but not for a pull request from a fork."
        )


def _source() -> str | None:
    """The public git URL and commit that this guard was installed from. PyPI's `guard` is another project."""
    from importlib import metadata  # slow to import, and the hook uses this module too

    for installed in metadata.distributions(name="guard-steps"):
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        if vcs := origin.get("vcs_info"):
            folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
            url = f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}{folder}"
            return url if PUBLIC_URL.fullmatch(url) else None
    return None
