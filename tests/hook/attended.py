"""Plays Claude Code's part in a session that a person attends: calls the hook, and runs what gets a yes."""

import itertools
import json
import signal
from dataclasses import dataclass

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "GUARD_REPLY": "json"}


@dataclass
class Pending:
    """A call that the hook has judged. `input` is what would run."""

    id: str
    tool: str
    input: dict
    verdict: str
    reason: str


class Attended:
    def __init__(self, project):
        self.project = project
        self._ids = itertools.count()
        project.env["CLAUDE_ENV_FILE"] = str(project.folder / "session.env")
        self.briefing = self.told("SessionStart")

    def event(self, name, env=ATTENDED, **fields):
        payload = {"hook_event_name": name, "session_id": "s1", "cwd": str(self.project.root), **fields}
        done = self.project.guard("hook", "claude", stdin=json.dumps(payload), env=env)
        return json.loads(done.stdout or "{}").get("hookSpecificOutput", {})

    def told(self, name, **fields):
        return self.event(name, **fields).get("additionalContext", "")

    def calls(self, tool, fields, env=ATTENDED):
        call = f"toolu_{next(self._ids)}"
        reply = self.event("PreToolUse", env, tool_name=tool, tool_input=fields, tool_use_id=call)
        verdict, reason = reply.get("permissionDecision", "pass"), reply.get("permissionDecisionReason", "")
        return Pending(call, tool, reply.get("updatedInput", fields), verdict, reason)

    def types(self, command, env=ATTENDED):
        return self.calls("Bash", {"command": command}, env)

    def writes(self, name, text):
        return self.calls("Write", {"file_path": str(self.project.root / name), "content": text})

    def presents(self, plan):
        return self.calls("ExitPlanMode", {"plan": plan})

    def ends(self, call, event="PostToolUse", **fields):
        """What the agent is told after a call."""
        ids = {"tool_name": call.tool, "tool_use_id": call.id, "tool_input": call.input}
        return self.told(event, **ids | fields)

    def shell(self, command, code=0):
        """Run a command in the session's shell, unseen by the hook."""
        return self._in_shell(command, code).output

    def blocked_push(self, command):
        """What a push prints at the dead end. Git fails or, if it wrote to its helper first, gets SIGPIPE."""
        done = self._in_shell(command, None)
        assert done.returncode in (128, -signal.SIGPIPE, 128 + signal.SIGPIPE), done.output
        return done.output

    def _in_shell(self, command, code):
        script = f'. "$CLAUDE_ENV_FILE"\n{command}'
        return self.project.run("bash", "-c", script, env={"AI_AGENT": "1"}, code=code)

    def goes_ahead(self, call, code=0):
        """The call runs: it needed no question, or the person says yes. Returns all that the agent reads."""
        assert call.verdict != "deny", call.reason
        if call.tool == "ExitPlanMode":
            return self.ends(call, tool_input={}, tool_response=call.input)
        if call.tool == "Bash":
            output = self.shell(call.input["command"], code)
            return output + self.ends(call, "PostToolUseFailure" if code else "PostToolUse")
        path, text = call.input["file_path"], call.input.get("content")
        if call.tool == "Edit":
            text = self.project.read(path).replace(call.input["old_string"], call.input["new_string"])
        self.project.write({path: text})
        return self.ends(call)

    def does(self, command, code=0):
        """A command that raises no question."""
        call = self.types(command)
        assert call.verdict == "pass", call.reason
        return self.goes_ahead(call, code)
