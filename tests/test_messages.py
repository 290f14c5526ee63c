"""Every message has a code, and every code has a wording in each front end."""

import ast
import copy
import importlib
import pkgutil
import re
from importlib.util import resolve_name
from pathlib import Path
from string import Formatter

import pytest

from agent_box.text import messages
from agent_box.text.messages import WORDINGS, common, for_model, for_terminal, for_window, home
from agent_box_protocol import BoxError, framing
from agent_box_protocol.messages import Message, for_wire, message_at, warnings_of

ROOT = Path(__file__).parents[1]
AREAS = {
    module.name: importlib.import_module(f"{messages.__name__}.{module.name}")
    for module in pkgutil.iter_modules(messages.__path__)
}
CHINESE = re.compile("[\u4e00-\u9fff]")
# A flag or a command of agent-box's. Another program's command is written between backticks.
TERMINAL_CONTROL = re.compile(r"(?<![\w/-])--[a-z]|(?:`|: |：)agent-box [a-z]")
OTHER_PROGRAM = re.compile(r"`(?:git|sudo|npm|pip|pipx|uv|wsl|systemctl|loginctl)\b[^`]*`")


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def faults_of(wording):
    """Yields what is wrong with one wording."""
    if len({own is None for own in wording.own.values()}) > 1:
        yield "it has sentences of its own for only some front ends"
    for front_end in wording.own:
        english = wording.template(front_end, chinese=False)
        texts = [english]
        if front_end != "model":
            texts.append(chinese := wording.template(front_end, chinese=True))
            if fields(english) != fields(chinese):
                yield f"the languages of the {front_end} have different fields"
            if re.search("[a-z]{3}", re.sub(r"\{.*?\}", "", english)) and not CHINESE.search(
                chinese
            ):
                yield f"the {front_end} has no Chinese"
        if not english or CHINESE.search(english):
            yield f"the {front_end} has no English"
        if front_end != "terminal" and any(
            TERMINAL_CONTROL.search(OTHER_PROGRAM.sub("", text)) for text in texts
        ):
            yield f"the {front_end} names a flag or a command"


@pytest.mark.parametrize("area", AREAS)
def test_every_code_has_a_wording_in_each_front_end(area):
    found = [it for it in vars(AREAS[area]).values() if isinstance(it, messages.Wording)]
    assert found
    assert [it.code for it in found if not re.fullmatch(rf"{area}\.[a-z0-9_]+", it.code)] == []
    assert [(it.code, fault) for it in found for fault in faults_of(it)] == []


def test_a_missing_or_unfit_wording_is_found(monkeypatch):
    monkeypatch.setattr(messages, "WORDINGS", {})
    lacking = messages.Wording("x.a", "", "", terminal=("Add --check.", "请加上 --check。"))
    assert "the window has no English" in faults_of(lacking)
    flagged = messages.Wording("x.b", "Add --check.", "Add --check.")
    assert {"the model names a flag or a command", "the window has no Chinese"} <= {
        *faults_of(flagged)
    }


def full_names(tree, module):
    """Each name and attribute that a module reads, as a dotted path that follows its imports."""
    imported = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            imported |= {it.asname or it.name: f"{source}.{it.name}" for it in node.names}
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Load):
            first, dot, rest = ast.unparse(node).partition(".")
            names[node] = imported.get(first, f"{module}.{first}") + dot + rest
    return names


def test_each_use_of_a_wording_gives_every_argument_that_a_front_end_needs():
    needs = {
        f"{module.__name__}.{name}": set().union(
            *(fields(it.template(front_end, chinese=False)) for front_end in it.own)
        )
        for module in AREAS.values()
        for name, it in vars(module).items()
        if isinstance(it, messages.Wording)
    }
    wrong, used = [], set()
    for top, package in ((ROOT, "agent_box"), (ROOT / "supervisor", "agent_box_supervisor")):
        for path in (top / package).rglob("*.py"):
            tree = ast.parse(path.read_text())
            names = full_names(tree, ".".join(path.relative_to(top).with_suffix("").parts))
            used.update(names.values())
            for node in ast.walk(tree):
                if isinstance(node, ast.Call) and (name := names.get(node.func)) in needs:
                    given = {keyword.arg for keyword in node.keywords}
                    if None not in given and needs[name] - given:
                        wrong.append((path.name, name))
    assert wrong == []
    # The protocol package raises these three by their codes, as it cannot import the catalogue.
    by_code = {f"{common.__name__}.{name}" for name in ("NOT_UTF8", "TOO_LONG", "NOT_JSON")}
    assert needs.keys() - used == by_code


def test_the_protocols_own_errors_say_what_the_catalogue_says():
    with pytest.raises(BoxError) as raised:
        framing.encode({"text": "\ud800"})
    for error in (raised.value, framing.too_long(), framing.not_json("why")):
        coded = error.message.coded
        assert WORDINGS[coded["code"]](**coded["args"]) == error.message


@pytest.mark.parametrize("path", ["Vol. II/app", "a --worktree {b}", "`agent-box run`. X"])
def test_no_front_end_alters_an_argument(monkeypatch, path):
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    sent = BoxError("storage", home.NOT_WRITABLE(path=path, reason="full")).to_wire()
    message = BoxError.from_wire(sent).message
    assert for_window(message).startswith(f"无法写入 {path}：full。")
    assert for_terminal(message).startswith(f"无法写入 {path}：full。")
    assert for_model(message).startswith(f"Could not write {path}: full. Ask the user")


def test_messages_keep_their_codes_on_the_wire_and_in_a_copy(monkeypatch):
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    inner = home.NOT_WRITABLE(path="a\udcff", reason="full")
    worker = {"error": common.SENTENCES(messages=[inner, inner]), "warnings": ["plain", inner]}
    sent = for_wire({"tasks": [{"worker": copy.deepcopy(worker)}]})["tasks"][0]["worker"]
    assert type(sent["error"]) is str
    assert for_window(message_at(sent, "error")) == for_window(inner) * 2
    assert [for_window(it)[:5] for it in warnings_of(sent)] == ["plain", "无法写入 "]
    assert "a\\udcff" in sent["error"]


@pytest.mark.parametrize("code", ["future.thing", "home.future", "home.not_writable"])
def test_a_message_of_another_build_keeps_its_english(code):
    assert for_window(Message("As it came.", {"code": code, "args": {}})) == "As it came."
