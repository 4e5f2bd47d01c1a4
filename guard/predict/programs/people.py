"""Commands that only a person may run, and how an agent could pass for a person or drop its hooks."""

from guard.effects import HOOK_SKIP, HUMAN_ONLY
from guard.person import AGENT_MARKERS, AGENT_SHELL
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN

GUARD_COMMANDS = ("approve", "allow", "waive", "push", "uninstall")
STAGES = ("approve", "done", "abandon", "choose", "service")
SETTINGS_HOMES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "gemini": "GEMINI_CLI_HOME"}


def guard(command: Command, args: Arguments) -> None:
    _check_subcommand(command, "guard", args.first, GUARD_COMMANDS)
    if args.first == "hook":  # a made-up payload would pass for a person's answer in a dialog
        command.emit(HOOK_SKIP, "calling guard's hook by hand; `guard explain COMMAND` shows its verdict")


def steps(command: Command, args: Arguments) -> None:
    _check_subcommand(command, "guard-steps", args.first.removeprefix("ai-"), STAGES)
    if not any(map(command.env.get, AGENT_MARKERS)):  # the stages would take the agent for a person
        command.emit(HOOK_SKIP, "running a stage without the variables that mark an agent")
    risks = [args.last("risk"), command.env.get("RISK", ""), command.env.get("GUARD_MAKE_RISK", "")]
    risks += [word[5:] for word in args.operands if word.startswith("RISK=")]
    if any(risk.strip().lower() in ("low", UNKNOWN) for risk in risks):
        command.emit(HUMAN_ONLY, "making a low-risk task")


def agent(command: Command, args: Arguments) -> None:
    """Record it if a coding agent is started with options or variables that turn its hooks off."""
    given = args.all("settings") + args.all("config")
    given += [command.text(path) for path in args.all("settings") if not path.lstrip().startswith("{")]
    settings = "".join("".join(given).lower().replace('"', "").split())
    sources = args.last("setting-sources").split(",") if args.has("setting-sources") else ["project", "local"]
    if (
        args.has("bare", "safe-mode", "ignore-user-config")
        or any("hooks" in feature for feature in args.all("disable"))
        or any(part in settings for part in ("disableallhooks:true", "hooks=false", "hooks=[]", "hooks={}"))
        or "hooks.pretooluse=[]" in settings
        or not {"project", "local"} <= set(sources)
        or command.env.get("CLAUDE_CODE_SIMPLE")
        or command.env.get("CLAUDE_CODE_SAFE_MODE")
        or command.has_changed(SETTINGS_HOMES.get(command.name, ""))
    ):
        command.emit(HOOK_SKIP, "starting an agent with its hooks off")


def uninstall(command: Command, args: Arguments) -> None:
    if any(name.lower().replace("_", "-") == "guard-steps" for name in args.operands):
        command.emit(HUMAN_ONLY, "uninstalling guard")


def unset(command: Command, args: Arguments) -> None:
    check_cleared(command, args.operands)


def check_cleared(command: Command, variables: list[str]) -> None:
    """Record it if one of these removed variables is how guard recognises an agent."""
    if any(name in (*AGENT_MARKERS, AGENT_SHELL) for name in variables):
        command.emit(HOOK_SKIP, "clearing a variable that marks an agent")


def _check_subcommand(command: Command, program: str, word: str, reserved: tuple[str, ...]) -> None:
    """Record a subcommand that is reserved for a person, or whose name is unknown."""
    if word in reserved:
        command.emit(HUMAN_ONLY, f"{program} {word}")
    elif UNKNOWN in word:
        command.note_unknown_code(f"a {program} command whose name is only known at run time")
