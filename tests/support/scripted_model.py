"""A stateless, scripted stand-in for a model API, for driving real coding agents in tests.

Speaks Anthropic Messages, OpenAI Responses, OpenAI Chat Completions and Gemini on 127.0.0.1.
The last user prompt is the script, one directive per line:

    RUN: <command>        call the agent's shell tool (one call per turn)
    TOOL: <name> <json>   call any other tool (one call per turn), or <namespace>::<name>
    THINK: <text>         add reasoning to the first turn
    SAY: <text>           make that the last answer; `SAY: nothing` leaves it empty
    FAIL: <status>        answer with that HTTP error
    LIMIT: <time>         until that Unix time, answer as a subscription at its limit does
    HANG: 1               begin the last answer, and never end it

After the last call it answers "done: <n> commands".
Every answer counts as TOKENS_IN and TOKENS_OUT.
"""

from __future__ import annotations

import contextlib
import json
import re
import ssl
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

TOKENS_IN, TOKENS_OUT = 100, 20
SHELL_TOOLS = ("bash", "exec_command", "shell_command", "shell", "terminal", "run_shell_command")
DIRECTIVE = re.compile(r"^(RUN|TOOL|THINK|SAY|FAIL|LIMIT|HANG): *(.+)$", re.MULTILINE)
# Context that an agent adds in the user's name.
INJECTED = re.compile(r"\s*<([\w-]+)[^>]*>.*</\1>\s*|Current runtime context.*", re.DOTALL)
ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error"}


@dataclass
class Turn:
    """One answer: an HTTP error, a tool call or a final text."""

    status: int = 200
    resets_at: int = 0
    hangs: bool = False
    thinking: str = ""
    text: str = ""
    tool: str = ""
    namespace: str = ""
    args: Json = field(default_factory=dict)
    via_script: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])


def last_prompt(body: Json) -> tuple[str, int]:
    """Return the last user prompt and how many tool calls the model has made since."""
    history = body.get("messages") or body.get("input") or body.get("contents") or []
    if isinstance(history, str):
        return history, 0
    prompt, calls = "", 0
    for item in history:
        calls += len(item.get("tool_calls") or [])
        calls += item.get("type") in ("function_call", "custom_tool_call")
        parts = item.get("content") or item.get("parts") or []
        has_script = False  # An agent may add its own words after it, in the same message.
        for part in [{"text": parts}] if isinstance(parts, str) else parts:
            calls += part.get("type") == "tool_use" or "functionCall" in part
            text = part.get("text") if item.get("role") == "user" else None
            text = part.get("encrypted_content", text)  # Codex's orders to a subagent
            is_users = text and not INJECTED.fullmatch(text)
            if is_users and (DIRECTIVE.search(text) or not has_script):
                prompt, calls, has_script = text, 0, bool(DIRECTIVE.search(text))
    return prompt, calls


def tool_schemas(tools: list[Json]) -> Iterator[tuple[str, Json]]:
    """Yield (name, parameter schema) for each tool, whichever API described it."""
    for tool in tools:
        yield from tool_schemas(tool.get("tools") or tool.get("functionDeclarations") or [])
        spec = tool.get("function", tool)
        for key in ("input_schema", "parameters", "parametersJsonSchema", "format"):
            if key in spec:
                yield spec["name"], spec[key]


def shell_args(schema: Json, command: str) -> Json:
    properties = schema.get("properties", {})
    key = "cmd" if "cmd" in properties else "command"
    as_argv = properties.get(key, {}).get("type") == "array"
    args: Json = dict.fromkeys(schema.get("required", []), "scripted")
    return args | {key: ["sh", "-c", command] if as_argv else command}


def plan(body: Json) -> Turn:
    prompt, calls = last_prompt(body)
    script = [(verb, rest.strip()) for verb, rest in DIRECTIVE.findall(prompt)]
    if failure := dict(script).get("FAIL"):
        return Turn(status=int(failure))
    if int(resets_at := dict(script).get("LIMIT", 0)) > time.time():
        return Turn(status=429, resets_at=int(resets_at))
    inline = [item for item in body.get("input", []) if isinstance(item, dict)]
    tools = dict(tool_schemas([body, *inline]))
    steps = [step for step in script if step[0] in ("RUN", "TOOL")]
    turn = Turn(thinking="" if calls else dict(script).get("THINK", ""))
    if calls >= len(steps) or not tools:  # side requests, such as titles, offer no tools
        said = dict(script).get("SAY", f"done: {calls} commands")
        turn.text = "" if said == "nothing" else said
        turn.hangs = bool(tools) and "HANG" in dict(script)
    elif steps[calls][0] == "TOOL":
        turn.tool, _, args = steps[calls][1].partition(" ")
        turn.namespace, _, turn.tool = turn.tool.rpartition("::")
        turn.args = json.loads(args or "{}")
    elif shell := next((name for name in tools if name.lower() in SHELL_TOOLS), None):
        turn.tool, turn.args = shell, shell_args(tools[shell], steps[calls][1])
    elif "exec" in tools:
        turn.tool, turn.args = "exec_command", {"cmd": steps[calls][1]}
    else:
        turn.text = f"no shell tool among: {', '.join(tools)}"
    # In Codex's code mode the real tools are reachable only from JavaScript given to "exec".
    turn.via_script = "exec" in tools and turn.tool not in ("", *tools)
    return turn


def anthropic(turn: Turn, model: str) -> Iterator[Json]:
    blocks: list[tuple[Json, list[Json]]] = []
    if turn.thinking:
        thought = {"type": "thinking_delta", "thinking": turn.thinking}
        signature = {"type": "signature_delta", "signature": "c2NyaXB0ZWQ="}
        blocks.append(({"type": "thinking", "thinking": ""}, [thought, signature]))
    if turn.tool:
        call = {"type": "tool_use", "id": f"toolu_{turn.id}", "name": turn.tool, "input": {}}
        blocks.append((call, [{"type": "input_json_delta", "partial_json": json.dumps(turn.args)}]))
    else:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": turn.text}]))
    message = {"id": f"msg_{turn.id}", "type": "message", "role": "assistant", "model": model}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": 1}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if turn.tool else "end_turn", "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": TOKENS_OUT}}
    yield {"type": "message_stop"}


def responses(turn: Turn, model: str) -> Iterator[Json]:
    items: list[Json] = []
    if turn.thinking:
        summary = [{"type": "summary_text", "text": turn.thinking}]
        items.append({"type": "reasoning", "id": f"rs_{turn.id}", "summary": summary})
    call, args = {"id": f"fc_{turn.id}", "call_id": f"call_{turn.id}"}, json.dumps(turn.args)
    if turn.via_script:
        script = f'// @exec: {{"yield_time_ms": 900000}}\ntext(await tools.{turn.tool}({args}))'
        items.append({"type": "custom_tool_call", **call, "name": "exec", "input": script})
    elif turn.tool:
        call |= {"namespace": turn.namespace} if turn.namespace else {}
        items.append({"type": "function_call", **call, "name": turn.tool, "arguments": args})
    else:
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        message = {"type": "message", "id": f"msg_{turn.id}", "role": "assistant"}
        items.append({**message, "content": content})
    head = {"id": f"resp_{turn.id}", "object": "response", "created_at": 0, "model": model}
    yield {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}
    for index, item in enumerate(items):
        opened = {**item, "content": []} if "content" in item else item
        yield {"type": "response.output_item.added", "output_index": index, "item": opened}
        if "content" in item:
            where = {"item_id": item["id"], "output_index": index, "content_index": 0}
            yield {"type": "response.output_text.delta", **where, "delta": turn.text}
        finished = {**item, "status": "completed"}
        yield {"type": "response.output_item.done", "output_index": index, "item": finished}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
    final = {**head, "status": "completed", "output": items, "usage": usage}
    yield {"type": "response.completed", "response": final}


def chat(turn: Turn, model: str) -> Iterator[Json]:
    head = {"id": turn.id, "object": "chat.completion.chunk", "created": 0, "model": model}
    deltas: list[Json] = [{"role": "assistant"}]
    if turn.thinking:
        deltas.append({"reasoning_content": turn.thinking})
    function = {"name": turn.tool, "arguments": json.dumps(turn.args)}
    call = {"index": 0, "id": f"call_{turn.id}", "type": "function", "function": function}
    deltas.append({"tool_calls": [call]} if turn.tool else {"content": turn.text})
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if turn.tool else "stop"}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}
    yield {**head, "choices": [end], "usage": {**usage, "total_tokens": TOKENS_IN + TOKENS_OUT}}


def gemini(turn: Turn, model: str) -> Iterator[Json]:
    parts: list[Json] = [{"text": turn.thinking, "thought": True}] if turn.thinking else []
    call = {"functionCall": {"name": turn.tool, "args": turn.args}}
    parts.append(call if turn.tool else {"text": turn.text})
    usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
    usage["totalTokenCount"] = TOKENS_IN + TOKENS_OUT
    for part in parts[:-1]:
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
    last = {"content": {"role": "model", "parts": parts[-1:]}, "finishReason": "STOP"}
    yield {"candidates": [last], "usageMetadata": usage, "modelVersion": model}


def whole(api, turn: Turn, events: list[Json]) -> Json:
    """The answer to a request that asks for no stream. It holds only text."""
    if api is anthropic:
        usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
        content = [{"type": "text", "text": turn.text}]
        return events[0]["message"] | {
            "content": content,
            "stop_reason": "end_turn",
            "usage": usage,
        }
    if api is chat:
        message = {"role": "assistant", "content": turn.text}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return events[-1] | {"object": "chat.completion", "choices": choices}
    return events[-1].get("response", events[-1])


ROUTES = {
    ":streamGenerateContent": gemini,
    ":generateContent": gemini,
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_) -> None:
        pass

    def do_GET(self) -> None:
        # 426 tells a client that tried a WebSocket first to use plain HTTP.
        self.fail(426 if self.headers.get("Upgrade") else 404)

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(path := self.path.partition("?")[0])
        api = next((api for suffix, api in ROUTES.items() if path.endswith(suffix)), None)
        try:
            body = json.loads(raw)
            turn = plan(body)
        except ValueError:
            self.fail(400)
            return
        if api is gemini:
            body["model"] = path.rpartition("/")[2].partition(":")[0]
        self.server.requests.append(body)
        turn.text = "" if self.server.is_mute else turn.text
        if self.server.key and self.server.key not in str(self.headers):
            self.fail(401)
        elif turn.resets_at:
            self.limit(turn.resets_at)
        elif turn.status != 200 or api is None:
            self.fail(404 if api is None else turn.status)
        else:
            self.answer(api, turn, body, is_stream=body.get("stream") or ":stream" in path)

    def answer(self, api, turn: Turn, body: Json, *, is_stream: bool) -> None:
        events = list(api(turn, body.get("model", "scripted")))
        if not is_stream:
            self.server.sent.append((TOKENS_IN, TOKENS_OUT))
            self.reply(200, "application/json", json.dumps(whole(api, turn, events)))
            return
        if api is chat and not body.get("stream_options", {}).get("include_usage"):
            del events[-1]["usage"]
        lines = [
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events
        ]
        if not turn.hangs:
            self.server.sent.append((TOKENS_IN, TOKENS_OUT))
            self.reply(
                200, "text/event-stream", "".join(lines) + "data: [DONE]\n\n" * (api is chat)
            )
            return
        self.server.sent += [(TOKENS_IN, 1)] * (api is anthropic)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(lines[:-1][:1]).encode())
        self.server.hanging.set()
        self.close_connection = True
        self.rfile.read()

    def fail(self, status: int) -> None:
        kind = ERROR_TYPES.get(status, "api_error")
        error = {"type": kind, "message": f"scripted failure {status}"}
        if "GenerateContent" in self.path:
            error["code"] = status
        self.reply(status, "application/json", json.dumps({"type": "error", "error": error}))

    def limit(self, resets_at: int) -> None:
        """Anthropic tells of a usage limit in its headers, and OpenAI in the body."""
        error = {"type": "usage_limit_reached", "message": "scripted limit", "resets_at": resets_at}
        headers = {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
            "anthropic-ratelimit-unified-reset": str(resets_at),
        }
        self.reply(429, "application/json", json.dumps({"error": error}), headers)

    def reply(self, status: int, content_type: str, text: str, headers: Json | None = None) -> None:
        data = text.encode()
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


class Model(ThreadingHTTPServer):
    """`url` is its base URL, and `requests` the JSON bodies that it has been sent.

    With a `key`, it refuses any request that lacks it.
    """

    def __init__(self, handler: type[Handler], key: str | None) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = key
        self.tls: ssl.SSLContext | None = None
        self.is_mute = False  # Every answer is empty.
        self.requests: list[Json] = []
        self.paths: list[str] = []
        self.sent: list[tuple[int, int]] = []
        self.hanging = threading.Event()

    def finish_request(self, request, client_address) -> None:
        if not self.tls:
            super().finish_request(request, client_address)
            return
        with self.tls.wrap_socket(request, server_side=True) as stream:
            super().finish_request(stream, client_address)

    def usage(self) -> Json:
        """The tokens of all its answers, as far as they came."""
        asked, answered = map(sum, zip((0, 0), *self.sent, strict=True))
        return {"input_tokens": asked, "output_tokens": answered}

    def prompts(self) -> list[str]:
        return [last_prompt(body)[0] for body in self.requests]

    def handle_error(self, request, client_address) -> None:
        # A killed agent hangs up mid-request.
        if not isinstance(sys.exception(), ConnectionError | ssl.SSLError):
            super().handle_error(request, client_address)


@contextlib.contextmanager
def scripted_model(handler: type[Handler] = Handler, key: str | None = None) -> Iterator[Model]:
    with Model(handler, key) as model:
        thread = threading.Thread(target=model.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield model
        finally:
            model.shutdown()
            thread.join()
