"""Prints the protocol's types for the table of run options. `scripts/schema` runs it."""

from agent_box.core.settings.run_options import NET, TABLE

HEAD = '''\
"""The run options as types. scripts/schema writes this file from the table in `run_options`."""

from typing import Annotated, Literal, TypedDict

from msgspec import Meta

Positive = Annotated[int, Meta(ge=1, le=2**53)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Dollars = Annotated[float, Meta(gt=0, le=10**9)]
Net = Literal[{nets}]'''

CLASSES = {
    "task": (
        "Options",
        "How a worker runs. A profile holds defaults for these, and a follow-up inherits them.",
    ),
    "worker": ("WorkerOptions", "For one worker, which may be a task's first or a follow-up."),
    "first": ("FirstOptions", "For a task's first worker."),
    "follow_up": ("FollowUpOptions", "For one follow-up."),
}

print(HEAD.format(nets=", ".join(f'"{name}"' for name in NET.choices)))
for scope, (name, about) in CLASSES.items():
    print(f'\n\nclass {name}(TypedDict, total=False):\n    """{about}"""')
    if fields := [f"    {o.name}: {o.kind.wire}" for o in TABLE if o.scope == scope]:
        print("", *fields, sep="\n")

print("\n\nclass ProfileOptions(Options, total=False):")
print('    """A profile\'s defaults. Those added here hold for an agent\'s first worker."""\n')
print(*(f"    {o.name}: {o.kind.wire}" for o in TABLE if o.key and o.scope != "task"), sep="\n")
