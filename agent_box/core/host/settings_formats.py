"""Reads and writes the formats in which tools keep their settings. No I/O.

Each file is parsed and written anew, so that no comment survives: old tokens are often left in one.
"""

import configparser
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..settings.toml_file import parse_toml

Tree = dict[str, Any]


class Format(NamedTuple):
    read: Callable[[str], Tree]  # raises `ValueError`
    write: Callable[[Tree], str]


def _read_lines(text: str) -> Tree:
    """`key=value` on each line. In npm's files, `key[]` repeats."""
    tree: Tree = {}
    for key, value in re.findall(r"(?m)^[ \t]*([^#;\s=][^=\n]*)=(.*)", text):
        key, value = key.strip(), re.split(r"\s[#;]", value)[0].strip()
        tree[key] = [*tree.get(key, ()), value] if key.endswith("[]") else value
    return tree


def _write_lines(tree: Tree) -> str:
    return "".join(
        f"{key}={item}\n"
        for key, value in tree.items()
        for item in (value if isinstance(value, list) else [value])
    )


def _read_words(text: str) -> Tree:
    """`key value` on each line, as Yarn 1 has it."""
    return dict(re.findall(r'(?m)^[ \t]*([^#\s]\S*)[ \t]+("[^"\n]*"|\S+)', text))


def _write_words(tree: Tree) -> str:
    return "".join(f"{key} {value}\n" for key, value in tree.items())


def _read_ini(text: str) -> Tree:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError from error
    return {section: dict(parser[section]) for section in parser.sections()}


def _write_ini(tree: Tree) -> str:
    return "".join(
        f"[{section}]\n" + _write_lines({k: v.replace("\n", "\n  ") for k, v in keys.items()})
        for section, keys in tree.items()
    )


def _write_toml(tree: Tree) -> str:
    import tomlkit

    return tomlkit.dumps(tree)


def _read_yaml(text: str) -> Tree:
    import yaml

    try:
        tree = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise ValueError from error
    if not isinstance(tree, dict):
        raise ValueError
    return tree


def _write_yaml(tree: Tree) -> str:
    return json.dumps(tree, indent=2, default=str) + "\n"  # JSON is also YAML


def _read_maven(text: str) -> Tree:
    """Only the mirrors: servers, proxies and profiles are where Maven's passwords are."""
    from xml.etree import ElementTree

    try:
        # Comments are often in a legacy encoding, whose bytes the parser would refuse.
        root = ElementTree.fromstring(text.encode(errors="replace").decode().lstrip())
    except ElementTree.ParseError as error:
        raise ValueError from error
    mirrors = [
        {field.tag.rpartition("}")[2]: (field.text or "").strip() for field in mirror}
        for mirror in root.iterfind("{*}mirrors/{*}mirror")
    ]
    return {"mirrors": mirrors}


def _write_maven(tree: Tree) -> str:
    from xml.etree import ElementTree

    root = ElementTree.Element("settings")
    mirrors = ElementTree.SubElement(root, "mirrors")
    for fields in tree.get("mirrors", ()):
        mirror = ElementTree.SubElement(mirrors, "mirror")
        for tag, text in fields.items():
            ElementTree.SubElement(mirror, tag).text = text
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


LINES = Format(_read_lines, _write_lines)
WORDS = Format(_read_words, _write_words)
INI = Format(_read_ini, _write_ini)
TOML = Format(parse_toml, _write_toml)
YAML = Format(_read_yaml, _write_yaml)
MAVEN = Format(_read_maven, _write_maven)
