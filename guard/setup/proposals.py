"""Proposes a project's policies from its files and from the agents on this machine."""

import os
import re
import shutil

import yaml

from guard import layout, settings
from guard.repo import Repo
from guard.setup import suites
from guard.setup.ledger import Ledger
from guard.util import git
from guard.util.json_objects import Json
from guard.util.patterns import Patterns

PROTECTED = """.github/actions/ CODEOWNERS .circleci/ .buildkite/ Jenkinsfile azure-pipelines.yml
bitbucket-pipelines.yml .pre-commit-config.yaml .husky/ lefthook.yml **/db/migrate/ **/alembic/versions/
Migrations/ *.tf *.entitlements"""
MAX_FILES = 8  # that an adoption commits, without --shared and --ci
BOTS = {
    "dependabot[bot]": r"\.github/dependabot\.ya?ml",
    "renovate[bot]": r"(\.github/)?renovate\.json[5c]?|\.renovaterc(\.json[5c]?)?",
}
ROLES = ("planner", "implementer", "reviewer", "fixer")
WORKFLOW = re.compile(r"\.github/workflows/[^/]*\.ya?ml")
TESTS = re.compile(
    r"(?m)^(?!.*\b(install|add|echo)\b[^&;\n]*$)(?!.*\|\|).*(?<![\w-])(pytest|unittest|tox|nox|vitest|jest|"
    r"(go|cargo|swift|make|npm|pnpm|yarn|bun)( -\S+| run)* test([:-]unit)?)(?![\w:.-])"
)
TEMPLATE = re.compile(r"[._-](example|sample|template|dist|defaults)(\.[^/]*)?$")
FIXTURE = re.compile(r"(^|/)(tests?|__tests__|spec|testdata|fixtures|examples?)/", re.IGNORECASE)
SETTINGS = re.compile(r"(\.env\.test|\.env\.development|\.envrc|[^/]\.env)$")
CREDENTIAL = re.compile(
    r"""(secret|token|passw|pwd|key|auth)\w*["']? *[=:] *["']?[^\s"']|://\S+:\S+@""", re.I
)


def add(ledger: Ledger, files: list[str]) -> None:
    """Write the protected files, the routing and the test commands, unless the project has them."""
    _add_policy(ledger, "protected-files", _protected_files(ledger, files))
    _add_policy(ledger, "routing", routing())
    text = suites.propose(ledger.repo, files)
    ledger.add(suites.FILE, text, "; ".join(re.findall("```sh\n(.*)", text)) or "no test command was found")


def add_ci_runs_tests(ledger: Ledger, files: list[str]) -> None:
    """Set `ci_runs_tests`. It only saves time, so an adoption that is full leaves it to the person."""
    repo = ledger.repo
    if repo.read(f"{layout.POLICIES}/stop-conditions.yaml") is not None:
        return
    if not any(_runs_tests(repo.text(name)) for name in files if WORKFLOW.fullmatch(name)):
        return
    to_commit = set(map(ledger.name, ledger.files())).intersection(git.uncommitted(repo.root))
    if len(to_commit) < MAX_FILES:
        _add_policy(ledger, "stop-conditions", {"ci_runs_tests": True})
    else:
        ledger.todo.append("CI runs your tests: run `guard copy stop-conditions` and set `ci_runs_tests`.")


def _add_policy(ledger: Ledger, name: str, values: Json) -> None:
    if values:
        header = f"# yaml-language-server: $schema=../schemas/{name}.schema.json\n"
        header += "# A key that is left out has guard's default.\n"
        text = yaml.dump({"version": 1} | values, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
        ledger.add(f"{layout.POLICIES}/{name}.yaml", header + text, f"sets {', '.join(values)}")


class _Dumper(yaml.SafeDumper):
    """Indents lists and prefers double quotes, as YAML's formatters and linters do."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def choose_scalar_style(self) -> str:
        return str(super().choose_scalar_style()).replace("'", '"')


def _matches_any(pattern: str, files: list[str]) -> bool:
    return any(map(Patterns([pattern]).matches, files))


def _protected_files(ledger: Ledger, files: list[str]) -> Json:
    secrets = Patterns(settings.starter("protected-files")["secrets"])
    harmless = [name for name in files if secrets.matches(name) and _is_harmless(ledger.repo, name)]
    generated = {}
    if any(os.path.basename(name) == "requirements.in" for name in files):  # otherwise people write it
        generated["requirements.txt"] = "requirements.in"
    bots = [bot for bot, config in BOTS.items() if any(map(re.compile(config).fullmatch, files))]
    found = {
        "extend_secrets": ["!/" + re.sub(r"([*?\[])", r"[\1]", name) for name in harmless],
        "extend_generated": generated,
        "trusted_authors": bots,
    }
    return {"protected": _protected(ledger, files)} | {key: value for key, value in found.items() if value}


def _protected(ledger: Ledger, files: list[str]) -> list[str]:
    """The default patterns, and each of PROTECTED that matches a file of the project.

    A pattern that matches an uncommitted file would refuse the adoption commit, so it is left for later.
    """
    root = ledger.repo.root
    default = settings.starter("protected-files")["protected"]
    matched = list(set(git.matching(root, PROTECTED.split())) & set(files))  # git narrows a long list faster
    found = [pattern for pattern in PROTECTED.split() if _matches_any(pattern, matched)]
    uncommitted = [name for name in git.uncommitted(root) if name not in layout.ADOPTION]
    later = [pattern for pattern in default + found if _matches_any(pattern, uncommitted)]
    if git.commit(root, "HEAD"):  # after the first commit, `guard allow` can pass such a file instead
        later = [pattern for pattern in later if pattern not in default]
    if later:
        file = f"{layout.POLICIES}/protected-files.yaml"
        ledger.todo.append(f"After the next commit, add {', '.join(later)} to `protected` in {file}.")
    return [pattern for pattern in default + found if pattern not in later]


def _runs_tests(text: str) -> bool:
    """Whether pull requests start this workflow, and it has a test command that may not fail."""
    try:
        workflow = yaml.load(text, yaml.BaseLoader)  # every value stays text, and `on` is not read as true
        triggers = workflow["on"]
        if isinstance(triggers, str):
            triggers = [triggers]
        jobs = filter(_must_pass, workflow["jobs"].values())
        steps = [step for job in jobs for step in job.get("steps", []) if _must_pass(step)]
        commands = re.sub("#.*", "", "\n".join(step.get("run", "") for step in steps))
        return "pull_request" in triggers and bool(TESTS.search(commands))
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):  # GitHub would not run it either
        return False


def _must_pass(job_or_step: Json) -> bool:
    depends_on_event = "github.event_name" in job_or_step.get("if", "")
    return job_or_step.get("continue-on-error", "false") == "false" and not depends_on_event


def _is_harmless(repo: Repo, name: str) -> bool:
    """Whether a file with a secret's name is a template, certificate, document, test key or settings."""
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


def routing() -> Json:
    """The routing for a machine that lacks a CLI: the other one, or else a person, takes every role."""
    installed = [name for name in ("claude", "codex") if shutil.which(name)]
    if len(installed) == 2:
        return {}
    provider = installed[0] if installed else "human"
    default = settings.starter("routing")
    roles = {name: _reroute(default["roles"][name], provider) for name in ROLES}
    bulk = _reroute(default["lanes"]["bulk"]["implementer"], provider)
    if provider == "claude":
        bulk["model"] = "haiku"
    return {"roles": roles, "lanes": {"bulk": {"implementer": bulk}}}


def _reroute(role: Json, provider: str) -> Json:
    dropped = ["fallback"]
    if role["provider"] != provider:  # a model's name and its efforts belong to one vendor
        dropped += ["model", "effort"]
    return {key: value for key, value in role.items() if key not in dropped} | {"provider": provider}
