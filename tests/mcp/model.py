"""A model's side of a real `agent-box mcp`."""

import json
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from tests.support.box import AGENT_BOX
from tests.support.scenes import stub_profile


class Model:
    def __init__(self, client):
        self.client = client

    async def ask(self, tool, progress=None, **arguments):
        result = await self.client.call_tool(tool, arguments, progress_callback=progress)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text


@asynccontextmanager
async def served(box, *options):
    stub_profile(box)
    server = StdioServerParameters(
        command=AGENT_BOX, args=["mcp", *options], env=box.env, cwd=box.project
    )
    async with Client(server) as client:
        yield Model(client)
