"""Fits the starter kit's policies to what a repository holds and to the agents on this machine."""

import json
import os
import re
import shutil

from guard import git, layout, settings
from guard.patterns import Patterns
from guard.repo import Repo
from guard.setup.ledger import Ledger

PROTECTED = """.github/actions/ CODEOWNERS .circleci/ .buildkite/ Jenkinsfile azure-pipelines.yml
bitbucket-pipelines.yml .pre-commit-config.yaml .husky/ lefthook.yml **/db/migrate/ **/alembic/versions/
Migrations/ *.tf *.entitlements"""
GENERATED = {
    "pdm.lock": "pyproject.toml",
    "Pipfile.lock": "Pipfile",
    "requirements.txt": "requirements.in",
    "npm-shrinkwrap.json": "package.json",
    "bun.lock": "package.json",
    "bun.lockb": "package.json",
    "go.work.sum": "go.work",
    "Podfile.lock": "Podfile",
    "Gemfile.lock": "Gemfile",
    "composer.lock": "composer.json",
}
PLAN_REVIEWER = "plan_reviewer: {provider: codex, fallback: claude, model: sol, timeout_seconds: 600}"
TEMPLATE = re.compile(r"[._-](example|sample|template|dist|defaults)(\.[^/]*)?$")
FIXTURE = re.compile(r"(^|/)(tests?|__tests__|spec|testdata|fixtures|examples?)/", re.IGNORECASE)
SETTINGS = re.compile(r"(\.env\.test|\.env\.development|\.envrc|[^/]\.env)$")
CREDENTIAL = re.compile(
    r"""(secret|token|passw|pwd|key|auth)\w*["']? *[=:] *["']?[^\s"']|://\S+:\S+@""", re.I
)


def _matches_any(pattern: str, files: list[str]) -> bool:
    return any(map(Patterns([pattern]).matches, files))


def protected_files(text: str, ledger: Ledger, files: list[str]) -> str:
    repo, starter = ledger.repo, settings.starter("protected-files")
    in_git = list(set(git.matching(repo.root, PROTECTED.split())) & set(files))
    protected = [pattern for pattern in PROTECTED.split() if _matches_any(pattern, in_git)]
    suspects = filter(Patterns(starter["secrets"]).matches, files)
    secrets = ["!/" + re.sub(r"([*?\[])", r"[\1]", name) for name in suspects if _is_look_alike(repo, name)]
    names = {os.path.basename(name) for name in files}
    generated = [f"{made}: {source}" for made, source in GENERATED.items() if {made, source} <= names]
    for key, added in (("protected", protected), ("secrets", secrets), ("generated", generated)):
        lines = "".join(f"  {each}\n" if key == "generated" else f"  - {_quoted(each)}\n" for each in added)
        last = re.search(rf"^{key}:\n(  .*\n)+", text, re.MULTILINE)
        assert last
        text = text[: last.end()] + lines + text[last.end() :]
        if added:
            ledger.done.append(f"proposed as {key}: {', '.join(added)}")
    # An allowance needs a commit to start from, so before the first even the starter's patterns must wait.
    unborn = [] if git.commit(repo.root, "HEAD") else starter["protected"]
    return _postpone(text, ledger, unborn + protected)


def _quoted(pattern: str) -> str:
    return pattern if re.fullmatch(r"[\w./-]+", pattern) else json.dumps(pattern, ensure_ascii=False)


def _is_look_alike(repo: Repo, name: str) -> bool:
    """A template, a certificate, a document, a key made for tests, or settings with no credential."""
    if "\\" in name or not name.isprintable() or not os.path.isfile(repo.path(name)):
        return False
    if TEMPLATE.search(name):
        return True
    content = repo.text(name)
    if "-----BEGIN " in content and ".env" not in name:
        return "PRIVATE KEY" not in content or bool(FIXTURE.search(name))
    if name.endswith(".key") and _is_document(content):
        return True
    is_settings = FIXTURE.search(name) or SETTINGS.search(name)
    return bool(is_settings) and not CREDENTIAL.search(content)


def _is_document(content: str) -> bool:
    """Whether a `.key` file is a Keynote archive or text in words, such as translations."""
    is_text = content.replace("\n", "").replace("\r", "").replace("\t", "").isprintable()
    has_words = is_text and " " in content.strip() and not re.search(r"[\w+/=-]{32}", content)
    return content.startswith("PK\x03\x04") or has_words


def _postpone(text: str, ledger: Ledger, patterns: list[str]) -> str:
    """Comment out those patterns that would refuse the commit that adopts guard."""
    judged = [name for name in git.uncommitted(ledger.repo.root) if name not in layout.ADOPTION]
    waiting = [pattern for pattern in patterns if _matches_any(pattern, judged)]
    for pattern in waiting:
        text = text.replace(f"  - {_quoted(pattern)}\n", f"  # - {_quoted(pattern)}\n", 1)
    if waiting:
        file = f"{layout.POLICIES}/protected-files.yaml"
        ledger.left.append(f"After the next commit, uncomment {', '.join(waiting)} in {file}.")
    return re.sub(r"^protected:(?=\n(  #.*\n)*\n)", "protected: []", text, flags=re.MULTILINE)


def routing(text: str, ledger: Ledger) -> str:
    """The starter's routing gains a plan reviewer with both CLIs. With fewer, one takes every role."""
    installed = [name for name in ("claude", "codex") if shutil.which(name)]
    if len(installed) == 2:
        return text.replace("  implementer: {", f"  {PLAN_REVIEWER}\n  implementer: {{", 1)
    provider = installed[0] if installed else "human"

    def reroute(role: re.Match[str]) -> str:
        choices = re.sub(r", fallback: \w+", "", role[2])
        if role[1] != provider:  # a model's name and its efforts belong to one vendor
            choices = re.sub(r", (model|effort): [\w.-]+", "", choices)
        return f"{{provider: {provider}{choices}}}"

    text = re.sub(r"\{provider: (claude|codex)(.*)\}", reroute, text)
    if provider == "claude":
        text = text.replace("{provider: claude}", "{provider: claude, model: haiku}")  # the bulk lane
    reason = f"only {provider} is on PATH" if installed else "neither claude nor codex is on PATH"
    ledger.done.append(f"routed every role to {provider}, since {reason}")
    return text
