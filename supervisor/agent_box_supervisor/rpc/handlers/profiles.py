"""Profiles, for clients that cannot reach the files themselves."""

from agent_box.core import profiles
from agent_box_protocol.methods import (
    NameParams,
    Nothing,
    ProfileCreateParams,
    Profiles,
    ProfileUpdateParams,
)
from agent_box_protocol.objects import ProfileInfo

from ...common.threads import in_thread
from ..server import Call


async def listing(call: Call, _: Nothing) -> Profiles:
    return {"profiles": await in_thread(lambda: profiles.list_profiles(call.context.home))}


async def show(call: Call, params: NameParams) -> ProfileInfo:
    return await in_thread(lambda: profiles.show(call.context.home, params["name"]))


async def create(call: Call, params: ProfileCreateParams) -> ProfileInfo:
    return await in_thread(lambda: profiles.create(call.context.home, params))


async def update(call: Call, params: ProfileUpdateParams) -> ProfileInfo:
    return await in_thread(lambda: profiles.update(call.context.home, params))


async def delete(call: Call, params: NameParams) -> Nothing:
    await in_thread(lambda: profiles.delete(call.context.home, params["name"]))
    return {}
