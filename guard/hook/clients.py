"""Each client's payload becomes an event, and guard's answer becomes that client's reply."""

import json
import os
import sys

from guard import state
from guard.errors import GuardError
from guard.person import AGENT_SHELL
from guard.util.json_objects import Json, load_object

BEFORE, AFTER, TURN_STARTS, TURN_ENDS, SESSION_STARTS, SUBAGENT_STARTS, OTHER = range(7)
# Codex and Gemini CLI present a replaced result as a failure.
RAN = "The call ran. This is its output, with secret values masked:\n"
# Gemini CLI switches git's hooks off with a numbered setting. A command that starts with this has them back.
GIT_HOOKS_ON = "unset GIT_CONFIG_COUNT; "


class Client:
    """One payload, in the protocol that Claude Code and Codex share."""

    name = ""
    settings = ""  # the project's file that `guard init` wires
    events = {
        "PreToolUse": BEFORE,
        "PostToolUse": AFTER,
        "UserPromptSubmit": TURN_STARTS,
        "Stop": TURN_ENDS,
        "SessionStart": SESSION_STARTS,
    }
    names_calls = False  # whether a call has one id before and after
    waits = True  # whether it refuses a call when the hook times out, and does not run it
    masks = True  # whether it lets the hook replace this call's output
    rejects = "block"  # its word for doing so

    def __init__(self, payload: Json) -> None:
        self.payload = payload
        self.event_name = str(payload.get("hook_event_name", "PreToolUse"))
        usual = BEFORE if "tool_name" in payload or not payload else OTHER
        self.event = (Claude.events | self.events).get(self.event_name, usual)
        folders = payload.get("workspace_roots") or ["."]
        self.cwd = os.path.realpath(payload.get("cwd") or folders[0])
        self.session = str(payload.get("session_id") or payload.get("conversation_id") or "")
        self.tool = str(payload.get("tool_name") or "")
        self.input: Json = payload.get("tool_input") or {}
        if isinstance(self.input, str) and "*** Begin Patch" in self.input:  # Copilot's `Edit`, with GPT
            self.tool, self.input = "apply_patch", {"patch": self.input}
        self.read()

    def read(self) -> None:
        """Put `tool` and `input` into the usual form."""

    @property
    def call(self) -> str:
        """The name of the note that links this call's events. The hook's shell line looks for its start."""
        call = self.payload.get("tool_use_id") if self.names_calls else None
        subject = call or self.input.get("command") or self.input.get("file_path") or self.input.get("patch")
        return f"{self.notes}.{state.key(str(subject).removeprefix(GIT_HOOKS_ON))}"

    @property
    def notes(self) -> str:
        return f"calls/{self.session.replace('/', '')[:100]}"

    def goes_on(self) -> bool:
        """Whether the call is still running after its event. The turn's end then looks at what it did."""
        return any(map(self.input.get, ("run_in_background", "is_background", "isBackground")))

    def is_unmasked(self) -> bool:
        """Whether the event has an output that the mod does not mask. Other clients inherit its variable."""
        return self.event == AFTER and not (self.name == "claude" and os.environ.get("GUARD_MASKED") == "1")

    def is_attended(self) -> bool:
        """Whether a person is at it, who can take decisions in its dialog."""
        return False

    def allow(self, rewritten: Json | None = None) -> int:
        """An explicit "allow" would skip the person's own permission prompt."""
        return 0

    def refuse(self, reason: str) -> int:
        print(reason, file=sys.stderr)
        return 2

    def decide(self, verdict: str, reason: str, **more: object) -> int:
        return _print(self.specific(permissionDecision=verdict, permissionDecisionReason=reason, **more))

    def specific(self, **fields: object) -> Json:
        """An answer with fields that only this event has."""
        return {"hookSpecificOutput": {"hookEventName": self.event_name, **fields}}

    def output(self) -> object:
        """What the model is about to be shown of a call."""
        return self.payload.get("tool_response", self.payload.get("error"))

    def tell(self, text: str, briefing: str = "", output: object = None) -> None:
        """Pass `text` to the agent and the person, and `briefing` to the agent. Replace the `output`."""
        if self.event == TURN_ENDS:  # only an objection to stopping reaches the agent here
            _print({"decision": "block", "reason": text})
        else:
            shown = {"systemMessage": text} if text else {}
            _print(shown | self.answer(f"{text}\n{briefing}".strip(), output))

    def answer(self, context: str, output: object) -> Json:
        """The answer that gives the agent a `context` and, unless that is None, another `output`."""
        if output is None:
            return self.specific(additionalContext=context)
        text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        return {"decision": self.rejects, "reason": f"{RAN}{text}\n{context}"}


class Claude(Client):
    name = "claude"
    settings = ".claude/settings.local.json"  # unlike the shared file, loaded in subfolders and worktrees
    events = Client.events | {"PostToolUseFailure": AFTER, "SubagentStart": SUBAGENT_STARTS}
    names_calls = True

    def read(self) -> None:
        self.masks = self.event_name != "PostToolUseFailure"

    def is_attended(self) -> bool:
        """False if an agent has started the hook or the client, since it could then answer the dialog."""
        is_started_by_agent = "GUARD_ROLE" in os.environ or AGENT_SHELL in os.environ
        return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1" and not is_started_by_agent

    def refuse(self, reason: str) -> int:
        """After exit 2, Claude Code would quote the hook's whole command line to the model and the person."""
        if os.environ.get("GUARD_REPLY") != "json":
            return super().refuse(reason)
        if not self.is_attended():
            return self.decide("deny", reason)
        first_finding, _, rest = reason.replace(".\n[", ". [", 1).partition("\n")
        return self.decide("deny", first_finding, additionalContext=rest)

    def answer(self, context: str, output: object) -> Json:
        if output is None:
            return super().answer(context, output)
        return self.specific(additionalContext=context, updatedToolOutput=output)


class Codex(Client):
    name = "codex"
    settings = ".codex/hooks.json"
    names_calls = True


class Copilot(Client):
    """Copilot CLI and, from its source and not run, VS Code. Both load Claude Code's settings."""

    name = "copilot"
    settings = Claude.settings
    events = {"SessionStart": OTHER}  # it runs at once with the first prompt's event, and both would brief
    waits = False

    def read(self) -> None:
        # Only the CLI can replace a result, and only it calls its shell `Bash`.
        self.masks = self.tool == "Bash" if self.event == BEFORE else "tool_result" in self.payload
        if "-" in self.tool and not self.tool.startswith("mcp_"):  # the CLI's SERVER-TOOL
            self.tool = f"mcp__{self.tool}"

    def refuse(self, reason: str) -> int:
        """After exit 2 the CLI would not tell the model why."""
        return self.decide("deny", reason)

    def output(self) -> object:
        return self.payload.get("tool_result", {}).get("text_result_for_llm") or super().output()

    def answer(self, context: str, output: object) -> Json:
        """The CLI reads the answer's top level, and VS Code its `hookSpecificOutput`."""
        fields: Json = {"additionalContext": context}
        if output is not None:
            fields["modifiedResult"] = {"resultType": "success", "textResultForLlm": output}
        return fields | self.specific(**fields)


class Gemini(Client):
    name = "gemini"
    settings = ".gemini/settings.json"
    events = {
        "BeforeTool": BEFORE,
        "AfterTool": AFTER,
        "BeforeAgent": TURN_STARTS,
        "AfterAgent": TURN_ENDS,
        "SessionStart": SESSION_STARTS,
    }
    waits = False
    rejects = "deny"

    def read(self) -> None:
        if server := self.payload.get("mcp_context"):
            self.tool = f"mcp__{server.get('server_name')}__{server.get('tool_name')}"

    def allow(self, rewritten: Json | None = None) -> int:
        return _print(self.specific(tool_input=rewritten)) if rewritten else 0

    def output(self) -> object:
        return self.payload.get("tool_response", {}).get("llmContent")


class Cursor(Client):
    """Written from its documentation, and not run."""

    name = "cursor"
    settings = ".cursor/hooks.json"
    events = {
        "preToolUse": BEFORE,
        "beforeShellExecution": BEFORE,
        "beforeMCPExecution": BEFORE,
        "beforeReadFile": BEFORE,
        "postToolUse": AFTER,
        "postToolUseFailure": AFTER,
    }
    masks = False

    def read(self) -> None:
        if isinstance(self.input, str):
            self.input = load_object(self.input.encode()) or {}
        if self.event_name == "beforeShellExecution":
            self.tool, self.input = "Shell", self.payload
        elif self.event_name == "beforeReadFile":
            self.tool, self.input = "Read", self.payload
        elif self.event_name == "beforeMCPExecution":
            server = self.payload.get("mcp_server_name") or self.payload.get("url")
            self.tool = f"mcp__{server}__{self.tool}"

    def allow(self, rewritten: Json | None = None) -> int:
        """An answer outside its schema would block the call. Its own prompt follows an "allow" too."""
        return _print({"permission": "allow"})

    def refuse(self, reason: str) -> int:
        return _print({"permission": "deny", "user_message": reason, "agent_message": reason})

    def output(self) -> object:
        return self.payload.get("tool_output", self.payload.get("error_message"))

    def tell(self, text: str, briefing: str = "", output: object = None) -> None:
        _print({"additional_context": text or briefing})


CLIENTS: dict[str, type[Client]] = {each.name: each for each in (Claude, Codex, Cursor, Gemini)}


def sender(name: str, data: bytes) -> Client:
    """The client that sent a payload to the hook of `name`. Others also load Claude Code's settings."""
    if (payload := load_object(data)) is None:
        raise GuardError("the payload on standard input is not one JSON object.")
    if "workspace_roots" in payload:
        return Cursor(payload)
    if name == "claude" and "timestamp" in payload and "permission_mode" not in payload:
        return Copilot(payload)
    return CLIENTS[name](payload)


def _print(answer: Json) -> int:
    print(json.dumps(answer))
    return 0
