"""The limits in `config.toml`, for clients that cannot reach the file themselves."""

from typing import cast

from agent_box.core.settings.config import Config, load_config, update_config
from agent_box_protocol.methods import Nothing, Settings

from ...common.threads import in_thread
from ..server import Call


async def show(call: Call, _: Nothing) -> Settings:
    return _on_the_wire(await in_thread(lambda: load_config(call.context.home)))


async def update(call: Call, params: Settings) -> Settings:
    async with call.context.locks.hold("config"):
        return _on_the_wire(await in_thread(lambda: update_config(call.context.home, params)))


def _on_the_wire(config: Config) -> Settings:
    return cast(Settings, {name: getattr(config, name) for name in Settings.__annotations__})
