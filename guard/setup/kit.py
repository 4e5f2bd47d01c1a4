"""The files that `guard init` gives a project: the starter kit, the Make include and the workflow."""

import json
import os
import re

from guard import blocks, layout, paths
from guard.repo import Repo
from guard.setup.ledger import Ledger

CURSOR_RULE = ".cursor/rules/guard-final-review.mdc"
FOLDERS = ("agents", "context", "evals", "policies", "schemas")
INCLUDE = re.compile(r"^\s*[-s]?include\s.*\.ai/steps\.mk", re.MULTILINE)
VARIABLE = "${{ vars.GUARD_SOURCE }}"
# A runner can fetch this with no key, and it has no room for a password, a query or an expression.
PUBLIC_URL = re.compile(
    r"git\+https://(?!127\.)[\w-]+(\.[\w-]+)+(:\d+)?/[\w./~-]+@\w+(#subdirectory=[\w./-]+)?"
)


def files() -> dict[str, str]:
    """Each file of the starter kit, by its name in a project."""
    found = [path for folder in FOLDERS for path in paths.files_under(f"{layout.STARTER}/{folder}")]
    found.append(f"{layout.STARTER}/steps.mk")
    kit = {f".ai/{paths.relative(path, layout.STARTER)}": paths.text(path) for path in sorted(found)}
    return kit | {CURSOR_RULE: paths.text(f"{layout.STARTER}/templates/guard-final-review.mdc")}


def makefile(repo: Repo) -> str:
    present = os.listdir(repo.root)  # exact names, also where the file system folds case
    return repo.path(next((name for name in layout.MAKEFILES if name in present), "Makefile"))


def include_steps(ledger: Ledger) -> None:
    """With `-include`, a build that is given the Makefile but not `.ai/` goes on working."""
    path = makefile(ledger.repo)
    if not INCLUDE.search(paths.text(path)):
        ledger.put(path, blocks.put(paths.text(path), ["-include .ai/steps.mk"]), "includes the stages")


def workflow() -> str:
    return paths.text(f"{layout.STARTER}/templates/guard.yml").replace(VARIABLE, _source() or VARIABLE)


def add_workflow(ledger: Ledger) -> None:
    path = ledger.repo.path(layout.WORKFLOW)
    if not os.path.lexists(path):
        ledger.put(path, workflow(), "checks each pull request")
        ledger.left.append("On GitHub, make `guard` a required check and create the label `no-task`.")
    if VARIABLE in paths.text(path):
        ledger.left.append(
            "On GitHub, set the variable GUARD_SOURCE to git+https://HOST/PATH@COMMIT of guard."
        )


def _source() -> str | None:
    """The commit that this guard was installed from. Guard is not on PyPI, where the name is another's."""
    from importlib import metadata  # slow to import, and the hook uses this module too

    for installed in metadata.distributions(name="guard-steps"):
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        if vcs := origin.get("vcs_info"):
            folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
            url = f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}{folder}"
            return url if PUBLIC_URL.fullmatch(url) else None
    return None
