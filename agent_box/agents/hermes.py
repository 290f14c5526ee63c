"""Hermes, through `hermes acp`."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from .acp import AcpStream
from .base import Agent, Command, Job
from .fields import Fields
from .hosts import PROVIDERS, claimed, given, read_config


def parse_yaml(text: str) -> object:
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError from error


class HermesStream(AcpStream):
    name = "Hermes"
    delegating = frozenset({"delegate"})

    def read_call(self, update: Fields) -> None:
        call, status = update.text("toolCallId"), update.text("status")
        if update.text("sessionUpdate") == "tool_call":
            tool, _, subject = update.text("title").partition(": ")
            self.act(call, tool.partition(" ")[0], subject or tool)
        elif status in ("completed", "failed"):
            self.end_call(call, failed=status == "failed")

    def found(self, result: Fields) -> bool:
        # For a session that it lacks, Hermes silently starts another.
        opened = result["_meta"]["hermes"]["sessionProvenance"].text("acpSessionId")
        return opened in ("", self.resumed.text("session"))

    def end_turn(self, result: Fields, answer: str) -> None:
        if usage := result["usage"]:
            self.spent(usage.count("inputTokens"), usage.count("outputTokens"), None)
            self.succeed(answer)
        else:
            self.fail(answer)


class Hermes(Agent):
    type = "hermes"
    program = "hermes"
    install = "pipx install 'hermes-agent[acp]'"
    state = MappingProxyType({"dot-hermes": ".hermes"})
    settings = ("dot-hermes/config.yaml", "dot-hermes/SOUL.md", "dot-hermes/skills")
    resume_args = ("--continue",)

    def env(self, home: str) -> dict[str, str]:
        return {"HERMES_HOME": f"{home}/.hermes"}

    def headless(self, job: Job, home: str) -> Command:
        env = {"HERMES_YOLO_MODE": "1", "HERMES_ACCEPT_HOOKS": "1"}
        return Command([self.program, "acp", *job.agent_args], env)

    def conversation(self, job: Job) -> HermesStream:
        return HermesStream(job)

    def interactive(self, args: Sequence[str]) -> Command:
        return Command([self.program, *args])

    def login(self, profile: str) -> Command:
        return Command([self.program, "model", "--no-browser"])

    def endpoints(self, directory: str, env: Mapping[str, str]) -> list[str]:
        model = read_config(directory, "dot-hermes/config.yaml", parse_yaml)["model"]
        url = model.text("base_url")
        if variable := re.match(r"\$\{(\w+)\}", url):
            return given(env.get(variable[1], ""))
        provider = model.text("provider")
        usual = PROVIDERS.get("openrouter" if provider in ("", "auto") else provider, [])
        return list(dict.fromkeys([*claimed(url), *usual]))


AGENT = Hermes()
