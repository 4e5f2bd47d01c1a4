"""A model on 127.0.0.1 that answers the real agent CLIs from a list of turns.

Each request takes the next turn. Past the end, a final `Fail` repeats, as an outage would; any other
script answers HTTP 400.
"""

import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ERROR_KINDS = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}


@dataclass
class Say:
    """Text, which ends the agent's turn."""

    text: str


@dataclass
class Call:
    """A tool call. Text as its input makes a free-form call of Codex's, such as `apply_patch`."""

    tool: str
    input: dict | str
    namespace: str | None = None  # Codex's, such as "mcp__notes"


@dataclass
class Answer:
    """The final answer to a schema, given in the way that each client expects."""

    value: dict


@dataclass
class Fail:
    status: int
    message: str = "scripted failure"


class ScriptedModel(ThreadingHTTPServer):
    """Serves Anthropic's, OpenAI's and Google's APIs. A turn may be a function that returns one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.play()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def play(self, *turns):
        """Start a new script, and forget the earlier requests."""
        self.turns, self.requests = list(turns), []

    def take_turn(self, request):
        self.requests.append(request)
        if len(self.requests) <= len(self.turns):
            turn = self.turns[len(self.requests) - 1]
            return turn() if callable(turn) else turn
        is_outage = self.turns and isinstance(self.turns[-1], Fail)
        return self.turns[-1] if is_outage else Fail(400, "the script has no turns left")

    def tool_results(self):
        """What the model was told about each of its tool calls, in order."""
        results = {}
        for request in self.requests:
            for item in request.get("input", []):
                if item.get("type", "").endswith("_call_output"):
                    results.setdefault(item["call_id"], text_of(item["output"]))
            for message in request.get("messages", []):
                for part in message["content"]:
                    if isinstance(part, dict) and part["type"] == "tool_result":
                        results.setdefault(part["tool_use_id"], text_of(part.get("content", "")))
            parts = [part for content in request.get("contents", []) for part in content["parts"]]
            answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
            results |= {index: json.dumps(answer["response"]) for index, answer in enumerate(answers)}
        return list(results.values())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if ":streamGenerateContent" in self.path:
            chunk = gemini_chunk(self.server.take_turn(json.loads(body)))
            return self.reply(200, "text/event-stream", f"data: {chunk}\n\n")
        if self.path.endswith((":generateContent", ":countTokens")):
            return self.reply(200, "application/json", gemini_chunk(Say("{}")))
        events = {"/v1/messages": anthropic_events, "/v1/responses": openai_events}.get(
            self.path.split("?")[0]
        )
        if events is None:  # a side request takes no turn
            return self.reply(404, "application/json", "{}")
        request = json.loads(body)
        turn = self.server.take_turn(request)
        if isinstance(turn, Fail):
            kind = ERROR_KINDS.get(turn.status, "api_error")
            error = {"type": "error", "error": {"type": kind, "code": kind, "message": turn.message}}
            return self.reply(turn.status, "application/json", json.dumps(error))
        frames = [f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(turn, request["model"])]
        return self.reply(200, "text/event-stream", "".join(frames))

    do_GET = do_POST

    def reply(self, status, content_type, text):
        data = text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def text_of(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def gemini_chunk(turn):
    if isinstance(turn, Call):
        part = {"functionCall": {"name": turn.tool, "args": turn.input}}
    else:
        part = {"text": turn.message if isinstance(turn, Fail) else turn.text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return json.dumps({"candidates": [candidate], "totalTokens": 10})


def anthropic_events(turn, model):
    if isinstance(turn, Answer):
        turn = Call("StructuredOutput", turn.value)
    if isinstance(turn, Say):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": turn.text}
    else:
        block, stop = {"type": "tool_use", "id": new_id("toolu"), "name": turn.tool, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.input)}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": 100, "output_tokens": 1}}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}}
    yield {"type": "message_stop"}


def openai_events(turn, model):
    if isinstance(turn, Answer):
        turn = Say(json.dumps(turn.value))
    if isinstance(turn, Say):
        item = {"type": "message", "id": new_id("msg"), "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": turn.text}]
    else:
        item = {"call_id": new_id("call"), "name": turn.tool}
        if isinstance(turn.input, str):
            item |= {"type": "custom_tool_call", "input": turn.input}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(turn.input)}
        if turn.namespace:
            item["namespace"] = turn.namespace
    response = {"id": new_id("resp"), "model": model}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": response | {"usage": usage, "output": [item]}}
