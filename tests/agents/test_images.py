"""An attached image reaches each real agent's model as an image, and another file can be read."""

import json

import pytest

from agent_box.core.agents import AGENT_TYPES
from tests.support.agents import agent_profile
from tests.support.images import count_images, png

pytestmark = pytest.mark.agents
# These agents send images only to a model that they know to take them.
SIGHTED = {
    "opencode": (
        "dot-opencode/opencode.json",
        '"cost"',
        '"modalities": {"input": ["text", "image"], "output": ["text"]}, "cost"',
    ),
    "hermes": ("dot-hermes/config.yaml", "model:\n", "model:\n  supports_vision: true\n"),
    "qwen": ("profile.toml", '"first"', '"qwen3-vl-plus"'),
}
# A follow-up starts these with other arguments. One agent stands for all that speak ACP.
FOLLOWED_UP = ("cc", "codex", "acp")


@pytest.mark.parametrize("kind", AGENT_TYPES)
def test_the_model_sees_an_attached_image(box, model, kind):
    profile = agent_profile(box, kind, model)
    if kind in SIGHTED:
        name, old, new = SIGHTED[kind]
        settings = box.home / "profiles" / profile / name
        settings.write_text(settings.read_text().replace(old, new))
    commands = [("run", "-p", profile), *[("continue", 1)] * (kind in FOLLOWED_UP)]
    for number, command in enumerate(commands, 1):
        (image := box.user_home / f"my shot {number}").write_bytes(png(64 * number))
        path = f"{box.home}/workers/1/attachments/{number}/my_shot_{number}.png"
        prompt = "What is wrong here?"
        if kind == "dsh":  # It is asked to use this tool, which a scripted model must be told.
            prompt = f"TOOL: read_image {json.dumps({'file_path': path})}"
        assert box.json(*command, "--attach", image, prompt)["state"] == "done"
        asked = [it for it in model.requests if path in json.dumps(it)]
        assert max(map(count_images, asked)) == number


def test_gemini_reads_an_attached_file_with_its_own_tool(box, model):
    (file := box.user_home / "notes.txt").write_text("zebra-77")
    asked = json.dumps({"file_path": f"{box.home}/workers/1/attachments/1/notes.txt"})
    box.cli(
        "run",
        "-p",
        agent_profile(box, "gemini", model),
        "--attach",
        file,
        f"TOOL: read_file {asked}",
    )
    assert "zebra-77" in json.dumps(model.requests)
