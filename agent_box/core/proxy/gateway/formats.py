"""The four model APIs: which requests are model calls, and what their replies used. No I/O."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import msgspec

from agent_box_protocol.framing import LineSplitter, Oversized

Api = Literal["anthropic", "responses", "chat", "gemini", "search"]

# A reply is read only as far as this: one event of a stream, or all of any other.
MAX_READ_BYTES = 16 * 1024 * 1024
MAX_SEARCHES = 10_000
_GEMINI = r"(?:generateContent|streamGenerateContent|(?P<free>countTokens))"
_CALLS: list[tuple[Api, re.Pattern[str]]] = [
    ("anthropic", re.compile(r"/messages(?P<free>/count_tokens)?")),
    ("responses", re.compile(r"/responses(?:/compact|(?P<free>/input_tokens))?")),
    ("chat", re.compile(r"/(?:chat/completions|embeddings)(?P<free>)?")),
    ("gemini", re.compile(rf"/models/(?P<model>\w[\w.-]*):{_GEMINI}", re.ASCII)),
    ("gemini", re.compile(rf"/v1internal:{_GEMINI}")),  # with a Google login
    ("search", re.compile(r"/alpha/search(?P<free>)?")),  # Codex's web search
]
# What providers call the service that has the list price.
_ORDINARY = ("standard", "default", "auto", "on_demand", "unspecified")


class Call(NamedTuple):
    api: Api
    is_free: bool  # It only counts the tokens of a prompt.
    model: str
    offers_tools: bool = False


def model_call(path: str) -> Call | None:
    """`path` is what follows the base URL and the API's version."""
    for api, pattern in _CALLS:
        if found := pattern.fullmatch(path):
            return Call(api, bool(found["free"]), found.groupdict().get("model") or "")
    return None


def describe(call: Call, body: bytes) -> Call:
    """`call`, with what its request says."""
    try:
        fields = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
        model = msgspec.json.decode(fields.get("model", b'""'), type=str)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return call  # The provider says what is wrong with it.
    offers_tools = bytes(fields.get("tools", b"")) not in (b"", b"[]", b"null")
    return call._replace(model=call.model or model, offers_tools=offers_tools)


def with_usage(call: Call, body: bytes) -> bytes | None:
    """A stream of Chat Completions may have no usage unless it is asked for. None if it is."""
    if call.api == "chat":
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            fields = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
            options = _object(msgspec.json.decode(fields.get("stream_options", b"{}")))
            if bytes(fields.get("stream", b"")) == b"true" and not options.get("include_usage"):
                asked = options | {"include_usage": True}
                return msgspec.json.encode({**fields, "stream_options": asked})
    return None


@dataclass(frozen=True)
class Tokens:
    """What a reply is billed for. `input` includes the cache's reads and writes."""

    input: int = 0
    output: int = 0
    cached: int = 0
    written: int = 0
    written_for_an_hour: int = 0
    searches: int = 0
    service: tuple[tuple[str, str], ...] = ()  # what sets it apart, such as ("speed", "fast")
    advisors: tuple[tuple[str, "Tokens"], ...] = ()  # other models that it consulted


class Reply:
    """Reads one reply as it passes."""

    def __init__(self, api: Api, *, is_stream: bool) -> None:
        self.tokens: Tokens | None = None
        self.model = ""
        self._read = getattr(self, f"_{api}")
        self._lines = LineSplitter(MAX_READ_BYTES) if is_stream else None
        self._buffer = bytearray()
        self._usage: dict[str, Any] = {}
        self._service: dict[str, str] = {}
        self._searches: set[str] = set()
        self._has_ended = self._is_damaged = False

    @property
    def is_whole(self) -> bool:
        """Whether `tokens` is the provider's last word."""
        return self._has_ended and self.tokens is not None and not self._is_damaged

    def feed(self, data: bytes) -> None:
        if self._lines is None:
            self._append(data)
            return
        for line in self._lines.feed(data):
            if isinstance(line, Oversized):
                self._is_damaged = True
            elif line.startswith(b"data:"):
                self._append(line[5:])
                # An event may have several lines, but waiting for its end would let it pass first.
                self._parse(may_go_on=True)
            elif self._buffer and line.startswith(b"event:"):
                self._parse()

    def feed_event(self, data: bytes) -> None:
        """For a stream whose events come whole."""
        self._append(data)
        self._parse()

    def end(self) -> None:
        """The reply came to its proper end."""
        if self._lines:
            self.feed(b"\n")
        self._parse()
        self._has_ended = self._has_ended or self._lines is None

    def _append(self, data: bytes) -> None:
        if len(self._buffer) + len(data) > MAX_READ_BYTES:
            self._is_damaged = True
            self._buffer.clear()
        elif self._lines or not self._is_damaged:
            self._buffer += data

    def _parse(self, *, may_go_on: bool = False) -> None:
        if (text := bytes(self._buffer).strip()) not in (b"", b"[DONE]"):
            try:
                found = msgspec.json.decode(text)
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                if may_go_on and "truncated" in str(error):
                    return
                self._is_damaged, found = True, []
            for event in found if isinstance(found, list) else [found]:
                self._read(_object(event))
            if self.tokens:
                searches = max(self.tokens.searches, len(self._searches))
                service = tuple(self._service.items())
                self.tokens = replace(self.tokens, searches=searches, service=service)
        self._buffer.clear()

    def _anthropic(self, event: dict[str, Any]) -> None:
        message = _object(event.get("message")) or event
        self._name(message.get("model"))
        # A `message_delta` has running totals, and null for those that have not changed.
        self._usage |= {k: v for k, v in _object(message.get("usage")).items() if v is not None}
        self._has_ended = self._has_ended or event.get("type") == "message_stop"
        if "input_tokens" not in self._usage:
            return
        usage, steps = self._usage, _objects(self._usage.get("iterations"))
        self._served("speed", usage.get("speed"))
        self._served("service_tier", usage.get("service_tier"))
        if usage.get("inference_geo") == "us":
            self._served("inference_geo", "us")
        if any(step.get("type") == "fallback_message" for step in steps):
            self._served("route", "fallback")  # The model that declined has a price of its own.
        # The tokens of a compaction or of an advisor are in no total.
        compactions = [step for step in steps if step.get("type") == "compaction"]
        self.tokens = replace(
            self._anthropic_sum([usage, *compactions]),
            searches=self._count(usage, "server_tool_use", "web_search_requests"),
            advisors=tuple(
                (str(step.get("model") or "unknown"), self._anthropic_sum([step]))
                for step in steps
                if step.get("type") == "advisor_message"
            ),
        )

    def _anthropic_sum(self, parts: list[dict[str, Any]]) -> Tokens:
        def total(*keys: str) -> int:
            return sum(self._count(part, *keys) for part in parts)

        cached, written = total("cache_read_input_tokens"), total("cache_creation_input_tokens")
        long = total("cache_creation", "ephemeral_1h_input_tokens")
        asked = total("input_tokens") + cached + written
        return Tokens(asked, total("output_tokens"), cached, written, long)

    def _responses(self, event: dict[str, Any]) -> None:
        response = _object(event.get("response")) or event
        self._name(response.get("model"))
        self._served("service_tier", response.get("service_tier"))
        done = [event.get("item")] if event.get("type") == "response.output_item.done" else []
        for item in _objects(done or response.get("output")):
            # Opening a page, or looking through one, is not billed as a search.
            action = _object(item.get("action")).get("type", "search")
            if item.get("type") == "web_search_call" and action == "search":
                self._note_search(item.get("id"))
        if usage := _object(response.get("usage")):
            self._openai(usage, "input_tokens", "output_tokens")
        self._has_ended |= response.get("status") in ("completed", "incomplete", "failed")
        self._has_ended |= event.get("type") == "response.completed"

    def _chat(self, event: dict[str, Any]) -> None:
        self._name(event.get("model"))
        self._served("service_tier", event.get("service_tier"))
        if usage := _object(event.get("usage")):
            self._openai(usage, "prompt_tokens", "completion_tokens")
        self._has_ended |= _any_has(event.get("choices"), "finish_reason")

    def _openai(self, usage: dict[str, Any], asked: str, answered: str) -> None:
        if usage.get(asked) is None:
            return
        read, details = self._count(usage, asked), f"{asked}_details"
        # Some providers count reasoning in the total alone.
        wrote = max(self._count(usage, answered), self._count(usage, "total_tokens") - read)
        cached = self._count(usage, details, "cached_tokens")
        cached = cached or self._count(usage, "prompt_cache_hit_tokens")
        written = self._count(usage, details, "cache_write_tokens")
        searches = self._count(usage, "server_tool_use", "web_search_requests")
        self.tokens = Tokens(read, wrote, cached, written, searches=searches)

    def _gemini(self, event: dict[str, Any]) -> None:
        event = _object(event.get("response")) or event
        self._name(event.get("modelVersion"))
        usage = _object(event.get("usageMetadata"))
        self._served("service_tier", usage.get("serviceTier"))
        for candidate in _objects(event.get("candidates")):
            queries = _object(candidate.get("groundingMetadata")).get("webSearchQueries")
            for query in filter(None, queries if isinstance(queries, list) else []):
                # Before Gemini 3, all the searches for one prompt are billed as one.
                self._note_search("" if self.model.startswith("gemini-2") else query)
        if "promptTokenCount" in usage:
            prompt, tools, answer, thoughts, cached = (
                self._count(usage, f"{name}TokenCount")
                for name in ("prompt", "toolUsePrompt", "candidates", "thoughts", "cachedContent")
            )
            self.tokens = Tokens(prompt + tools, answer + thoughts, cached)
        self._has_ended |= _any_has(event.get("candidates"), "finishReason")
        self._has_ended |= "blockReason" in _object(event.get("promptFeedback"))

    def _search(self, event: dict[str, Any]) -> None:
        self._openai(_object(event.get("usage")), "input_tokens", "output_tokens")
        self.tokens, self._has_ended = replace(self.tokens or Tokens(), searches=1), True

    def _name(self, model: object) -> None:
        if model and isinstance(model, str):
            self.model = model

    def _served(self, key: str, value: object) -> None:
        """The last word counts, because a provider may fall back from the tier that was asked."""
        if isinstance(value, str) and value:
            self._service[key] = value.lower()
            if value.lower() in _ORDINARY:
                del self._service[key]

    def _note_search(self, name: object) -> None:
        if len(self._searches) < MAX_SEARCHES:
            self._searches.add(str(name)[:200])
        else:
            self._is_damaged = True

    def _count(self, value: Any, *keys: str) -> int:
        for key in keys:
            value = _object(value).get(key)
        if type(value) is int and 0 <= value < 2**40:
            return value
        self._is_damaged = self._is_damaged or value is not None
        return 0


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(items: object) -> list[dict[str, Any]]:
    return list(map(_object, items)) if isinstance(items, list) else []


def _any_has(items: object, key: str) -> bool:
    return any(item.get(key) for item in _objects(items))
