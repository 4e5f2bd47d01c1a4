"""Package managers: the scripts of `package.json`, the programs that they fetch, and their lock files."""

import json
import os

from guard.effects import PUBLISH
from guard.predict.programs.runners import workspaces
from guard.predict.shell import scripts as own_scripts
from guard.predict.shell.command import Command
from guard.predict.shell.disk import on_disk
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, LazyText, known, nth, quote
from guard.predict.shell.walk import run_if_valid, run_script
from guard.util.patterns import wildmatch

LOCK_FILES = {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock"}
INSTALLS = ("install", "i", "ci", "add", "in")
CHANGES = ("uninstall", "remove", "rm", "un", "update", "up", "upgrade", "dedupe", "shrinkwrap")
BUN_COMMANDS = ("test", "build")  # these are bun's own, whatever scripts there are
INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")
# The commands of npm that run a script. The other managers run any script by its name.
NPM_SCRIPTS = {"t": "test", "test": "test", "start": "start", "publish": "prepublishOnly", "pack": "prepack"}
PACKAGE_PROGRAMS = {
    "@anthropic-ai/claude-code": "claude",
    "@google/gemini-cli": "gemini",
    "@changesets/cli": "changeset",
    "netlify-cli": "netlify",
    "firebase-tools": "firebase",
    "eas-cli": "eas",
    "aws-cdk": "cdk",
    "@railway/cli": "railway",
}


def manager(command: Command, args: Arguments) -> LazyText | None:
    """`npm`, `pnpm`, `yarn` and `bun`."""
    verb, *rest = args.operands or ["install"]
    if verb in ("exec", "x", "dlx") and not args.has("workspace", "recursive"):
        return command.run(["npx", *_after(command, rest)])
    if args.has("print"):
        return command.run(["node", "-p", args.last("print")])
    if args.has("e"):
        return command.run(["node", "-e", args.last("e")])
    if (command.name, verb) == ("yarn", "publish") and args.has("dry-run"):
        command.emit(PUBLISH, "yarn publish, which ignores --dry-run (`npm publish --dry-run` does not)")
    if verb == "init" and not rest:
        command.write("package.json", None)
    if command.name == "pnpm" and "-w" in command.words:  # npm's takes a package; pnpm's means the root
        return command.run(["--workspace-root" if word == "-w" else word for word in command.words])
    if command.name == "bun" and verb in BUN_COMMANDS:
        return None
    command = command.in_folder(_package_folder(command))
    folders, (verb, *rest) = workspaces.chosen(command, args, [verb, *rest])
    outputs = [_in_package(command.in_folder(folder), args, verb, rest) for folder in folders]
    return outputs[0] if len(outputs) == 1 else None


def _in_package(command: Command, args: Arguments, verb: str, rest: list[str]) -> LazyText | None:
    """Follow a package manager's command in the folder of one package."""
    if verb == "exec":
        return command.run(["npx", *_after(command, rest)])
    if verb == "pkg" and nth(rest, 0) != "get":
        command.write("package.json", _edited(command, rest))
    if verb == "pack" and not args.has("dry-run"):  # the file is named after the package and its version
        command.write(os.path.join(args.last("pack-destination"), "….tgz"))
    if is_run := verb in ("run", "run-script", "rum", "urn"):
        verb, *rest = rest or [""]
    elif verb in (*INSTALLS, *CHANGES, "version"):
        _install(command, args, verb, rest)
        return None
    elif command.name == "npm":
        verb = NPM_SCRIPTS.get(verb, "")
    scripts = _scripts(command)
    if verb not in scripts:
        edited = command.disk.files.get(command.real("package.json"))
        if is_run and verb and edited and edited() == UNKNOWN:
            command.note_unknown_code("a package script that only exists at run time")
        if command.name == "bun" and "." in verb:
            return command.run(["node", verb, *rest])
        runs_programs = command.name != "npm" and not args.has("recursive")
        return command.run(_after(command, [verb])) if verb and runs_programs else None
    for name in [verb] if args.has("ignore-scripts") else ["pre" + verb, verb, "post" + verb]:
        if name in scripts:
            _run(command, " ".join([scripts[name], *map(quote, rest if name == verb else [])]))
    return None


def _run(command: Command, code: str) -> None:
    """Follow a script of this folder's `package.json`."""
    if own_scripts.belongs_to_project(command, "package.json"):
        own_scripts.follow(command, "package.json", lambda inner: run_script(inner, code), code)
    else:
        run_if_valid(command, code)


def run_tasks(command: Command, args: Arguments) -> None:
    """`turbo` and `lerna run` start a script in each package that has it."""
    if command.name != "turbo" and args.first != "run":
        return
    command = command.in_folder(_package_folder(command))
    for folder in workspaces.matching(command, args.all("filter")):
        package = command.in_folder(folder)
        for name, code in _scripts(package).items():
            if name in args.operands:
                _run(package, code)


def npx(command: Command, args: Arguments) -> LazyText:
    """Run a package's program, which may be named with a version."""
    name, *words = args.operands or [""]
    name = name[:1] + name[1:].partition("@")[0].partition("==")[0]
    return command.run([PACKAGE_PROGRAMS.get(name, name), *words] if name else [])


def run_all(command: Command, args: Arguments) -> None:
    for name in _scripts(command.in_folder(_package_folder(command))):
        if any(wildmatch(pattern, name) for pattern in args.operands):
            command.run(["npm", "run", name])


def concurrently(command: Command, args: Arguments) -> None:
    for code in args.operands:
        run_script(command, f"npm run {code[4:]}" if code.startswith("npm:") else code)


def uv_run(command: Command, args: Arguments) -> LazyText:
    is_script = args.first.endswith(".py") or args.first == "-"
    if args.has("m"):
        return command.run(["python", "-m", *args.operands])
    return command.run(["python", *args.operands] if is_script else args.operands)


def _after(command: Command, operands: list[str]) -> list[str]:
    """Return the command's words from the first of these operands on, including options."""
    if not operands or operands[0] not in command.words[1:]:
        return []
    words = command.words[command.words.index(operands[0], 1) :]
    return [word for index, word in enumerate(words) if (index, word) != (1, "--")]


def _install(command: Command, args: Arguments, verb: str, packages: list[str]) -> None:
    """Record what installing, removing or `version` writes and runs. A bare install writes no lock file."""
    if args.has("g", "dry-run"):
        return
    if (packages or verb in CHANGES or args.has("package-lock-only")) and not args.has("no-save"):
        written = ["package.json"] if packages else []
        if not args.has("no-package-lock"):
            written.append(LOCK_FILES.get(command.name, "package.json"))
        for name in filter(command.exists, written):
            command.write(name, None)
    if args.has("ignore-scripts"):
        return
    names: tuple[str, ...] = ()
    if verb == "version" and packages:
        names = ("preversion", "version", "postversion")
    elif verb != "version" and not packages:
        names = INSTALL_SCRIPTS
    scripts = _scripts(command)
    for name in names:
        if name in scripts:
            _run(command, scripts[name])


def _package_folder(command: Command) -> str:
    is_there = UNKNOWN not in command.cwd and command.exists(".")
    if is_there:
        return command.disk.nearest(command.cwd, "package.json") or command.cwd
    return command.cwd


def _scripts(command: Command) -> dict[str, str]:
    """Return the scripts of `package.json`. After an edit with an unknown result, return the old ones."""
    text = command.text("package.json")
    if text == UNKNOWN:
        text = on_disk(command.real("package.json"))
    scripts = workspaces.parse_manifest(text).get("scripts")
    if not isinstance(scripts, dict):
        return {}
    return {name: code for name, code in scripts.items() if isinstance(code, str)}


def _edited(command: Command, words: list[str]) -> LazyText | None:
    """Return `package.json` after `npm pkg set` or `delete`, with only its scripts."""
    changes = [word.removeprefix("scripts.").partition("=") for word in words if word.startswith("scripts.")]
    scripts = _scripts(command) | {name: code for name, _, code in changes}
    return known(json.dumps({"scripts": scripts}, ensure_ascii=False)) if changes else None
