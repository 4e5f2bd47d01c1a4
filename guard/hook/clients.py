"""Each client's payload becomes an event, and guard's answer becomes that client's reply."""

import json
import os
import sys

from guard import state
from guard.errors import GuardError
from guard.person import AGENT_SHELL
from guard.util.json_objects import Json, load_object

BEFORE, AFTER, TURN_STARTS, TURN_ENDS, SESSION_STARTS, SUBAGENT_STARTS, OTHER = range(7)
WITHHELD = "guard could not mask this output, so it is withheld. A person runs `guard doctor`."
# Codex and Gemini CLI present a replaced result as a failure.
RAN = "The call ran. This is its output, with secret values masked:\n"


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
    masks = True

    def __init__(self, payload: Json) -> None:
        self.payload = payload
        self.event_name = str(payload.get("hook_event_name", "PreToolUse"))
        self.event = (Claude.events | self.events).get(
            self.event_name, BEFORE if "tool_name" in payload or not payload else OTHER
        )
        self.cwd = os.path.realpath(payload.get("cwd") or (payload.get("workspace_roots") or ["."])[0])
        self.session = str(payload.get("session_id") or payload.get("conversation_id") or "")
        self.tool = str(payload.get("tool_name") or "")
        self.input: Json = payload.get("tool_input") or {}
        self.read()

    def read(self) -> None:
        """Put `tool` and `input` into the usual form."""

    @property
    def call(self) -> str:
        """The name of the note that links this call's two events. The hook's shell line looks for its start."""
        call = self.payload.get("tool_use_id") if self.names_calls else None
        subject = call or self.input.get("command") or self.input.get("file_path") or self.input.get("patch")
        return f"{self.notes}.{state.key(str(subject))}"

    @property
    def notes(self) -> str:
        return f"calls/{self.session.replace('/', '')[:100]}"

    def goes_on(self) -> bool:
        """Whether the call is still running after its event. The turn's end then looks at what it did."""
        return any(map(self.input.get, ("run_in_background", "is_background", "isBackground")))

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
        answer = {"permissionDecision": verdict, "permissionDecisionReason": reason}
        return _print({"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer, **more}})

    def output(self) -> object:
        """What the model is about to be shown of a call."""
        return self.payload.get("tool_response", self.payload.get("error"))

    def tell(self, text: str, briefing: str = "", output: object = None) -> None:
        """Pass `text` on to the agent and the person, and `briefing` to the agent. Replace the call's `output`."""
        answer: Json = {"systemMessage": text} if text else {}
        if self.event == TURN_ENDS:  # only an objection to stopping reaches the agent here
            answer = {"decision": "block", "reason": text}
        elif text or briefing:
            answer["hookSpecificOutput"] = {
                "hookEventName": self.event_name,
                "additionalContext": f"{text}\n{briefing}".strip(),
            }
        _print(answer if output is None else self.replaced(answer, output, text))

    def replaced(self, answer: Json, output: object, text: str) -> Json:
        shown = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        return {"decision": "block", "reason": f"{RAN}{shown}\n{text}".strip()}


class Claude(Client):
    name = "claude"
    settings = ".claude/settings.local.json"  # unlike the shared file, loaded in subfolders and worktrees
    events = Client.events | {"PostToolUseFailure": AFTER, "SubagentStart": SUBAGENT_STARTS}
    names_calls = True

    def read(self) -> None:
        self.masks = self.event_name != "PostToolUseFailure"
        _read_patch(self)

    def is_attended(self) -> bool:
        """False if an agent has started the hook or the client, since it could then answer the dialog."""
        is_started_by_agent = "GUARD_ROLE" in os.environ or AGENT_SHELL in os.environ
        return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1" and not is_started_by_agent

    def refuse(self, reason: str) -> int:
        """After exit 2, Claude Code would quote the hook's whole command line to the model and the person."""
        if os.environ.get("GUARD_REPLY") != "json":
            return super().refuse(reason)
        shown, _, rest = reason.replace(".\n[", ". [", 1).partition("\n")
        return (
            self.decide("deny", shown, additionalContext=rest)
            if self.is_attended()
            else self.decide("deny", reason)
        )

    def replaced(self, answer: Json, output: object, text: str) -> Json:
        own = {"hookEventName": self.event_name, "updatedToolOutput": output}
        return answer | {"hookSpecificOutput": answer.get("hookSpecificOutput", {}) | own}


class Codex(Client):
    name = "codex"
    settings = ".codex/hooks.json"
    names_calls = True


class Copilot(Client):
    """Copilot CLI and, from its source and not run, VS Code. Both load Claude Code's settings."""

    name = "copilot"
    settings = Claude.settings
    waits = False

    def read(self) -> None:
        self.masks = "tool_result" in self.payload
        _read_patch(self)
        if "-" in self.tool and not self.tool.startswith("mcp_"):  # the CLI's SERVER-TOOL
            self.tool = f"mcp__{self.tool}"

    def refuse(self, reason: str) -> int:
        """After exit 2 the CLI would not tell the model why."""
        return self.decide("deny", reason)

    def output(self) -> object:
        return self.payload.get("tool_result", {}).get("text_result_for_llm") or super().output()

    def tell(self, text: str, briefing: str = "", output: object = None) -> None:
        """The CLI reads the answer's top level, and VS Code its `hookSpecificOutput`."""
        answer: Json = {"additionalContext": f"{text}\n{briefing}".strip()}
        if self.event == TURN_ENDS:
            answer = {"decision": "block", "reason": text}
        if output is not None:
            answer["modifiedResult"] = {"resultType": "success", "textResultForLlm": output}
        _print({**answer, "hookSpecificOutput": {"hookEventName": self.event_name, **answer}})


class Gemini(Client):
    name = "gemini"
    settings = ".gemini/settings.json"
    events = {
        "BeforeTool": BEFORE,
        "AfterTool": AFTER,
        "AfterAgent": TURN_ENDS,
        "SessionStart": SESSION_STARTS,
    }
    waits = False

    def read(self) -> None:
        if server := self.payload.get("mcp_context"):
            self.tool = f"mcp__{server.get('server_name')}__{server.get('tool_name')}"

    def allow(self, rewritten: Json | None = None) -> int:
        return (
            _print({"hookSpecificOutput": {"hookEventName": self.event_name, "tool_input": rewritten}})
            if rewritten
            else 0
        )

    def output(self) -> object:
        return self.payload.get("tool_response", {}).get("llmContent")

    def replaced(self, answer: Json, output: object, text: str) -> Json:
        return super().replaced(answer, output, text) | {"decision": "deny"}


class Cursor(Client):
    """Written from its documentation, and not run."""

    name = "cursor"
    settings = ".cursor/hooks.json"
    events = dict.fromkeys(
        ["preToolUse", "beforeShellExecution", "beforeMCPExecution", "beforeReadFile"], BEFORE
    )
    events |= {"postToolUse": AFTER, "postToolUseFailure": AFTER}
    masks = False

    def read(self) -> None:
        if isinstance(self.input, str):
            self.input = load_object(self.input.encode()) or {}
        if self.event_name == "beforeShellExecution":
            self.tool, self.input = "Shell", self.payload
        elif self.event_name == "beforeReadFile":
            self.tool, self.input = "Read", self.payload
        elif self.event_name == "beforeMCPExecution":
            self.tool = f"mcp__{self.payload.get('mcp_server_name') or self.payload.get('url')}__{self.tool}"

    def allow(self, rewritten: Json | None = None) -> int:
        return _print({})

    def refuse(self, reason: str) -> int:
        return _print({"permission": "deny", "user_message": reason, "agent_message": reason})

    def output(self) -> object:
        return self.payload.get("tool_output", self.payload.get("error_message"))

    def tell(self, text: str, briefing: str = "", output: object = None) -> None:
        _print({"additional_context": f"{text}\n{briefing}".strip()})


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


def _read_patch(client: Client) -> None:
    """With a GPT model, Copilot's tool `Edit` gets a patch as its whole input."""
    if isinstance(client.input, str) and "*** Begin Patch" in client.input:
        client.tool, client.input = "apply_patch", {"patch": client.input}


def _print(answer: Json) -> int:
    print(json.dumps(answer))
    return 0
