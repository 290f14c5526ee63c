import importlib
import pkgutil
import re
from string import Formatter

import pytest

from agent_box import text
from agent_box.text import Phrase

MODULES = [module.name for module in pkgutil.iter_modules(text.__path__) if not module.ispkg]


def phrases(value):
    if isinstance(value, Phrase):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from phrases(item)


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("name", MODULES)
def test_every_phrase_has_both_languages_with_the_same_fields(name):
    module = importlib.import_module(f"agent_box.text.{name}")
    found = list(phrases([value for key, value in vars(module).items() if key[:2] != "__"]))
    assert found
    for phrase in found:
        assert phrase.en.strip()
        assert phrase.zh.strip(), phrase.en
        assert fields(phrase.en) == fields(phrase.zh), phrase.en
        assert not re.search("[\u4e00-\u9fff]", phrase.en), phrase.en
        prose = re.sub(r"\{.*?\}|`.*?`|\S*[/_]\S*", "", phrase.en)
        if len(re.findall("[a-z]{3,}", prose)) > 1:
            assert re.search("[\u4e00-\u9fff]", phrase.zh), f"untranslated: {phrase.en}"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "Done"),
        ({"LANG": "zh_CN.UTF-8"}, "办完了"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "Done"),
        ({"LC_ALL": "C", "AGENT_BOX_LANG": "zh"}, "办完了"),
    ],
)
def test_the_locale_chooses_the_language(monkeypatch, variables, expected):
    for name in ("AGENT_BOX_LANG", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert Phrase("Done", "办完了")() == expected
