"""Reads and writes the formats in which tools keep their settings. No I/O.

Each file is parsed and written anew, so that no comment survives: old tokens are often left in one.
"""

import configparser
import json
import re
import tomllib
from collections.abc import Callable
from typing import Any, NamedTuple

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
    text = re.sub(r"(?s)<!--.*?-->", "", text)
    mirrors = re.findall(r"(?s)<mirror>(.*?)</mirror>", text)
    return {"mirrors": [dict(re.findall(r"<(\w+)>\s*([^<]*?)\s*</", it)) for it in mirrors]}


def _write_maven(tree: Tree) -> str:
    mirrors = (
        "<mirror>" + "".join(f"<{tag}>{text}</{tag}>" for tag, text in it.items()) + "</mirror>\n"
        for it in tree["mirrors"]
    )
    return f"<settings><mirrors>\n{''.join(mirrors)}</mirrors></settings>\n"


LINES = Format(_read_lines, _write_lines)
WORDS = Format(_read_words, _write_words)
INI = Format(_read_ini, _write_ini)
TOML = Format(tomllib.loads, _write_toml)
YAML = Format(_read_yaml, _write_yaml)
MAVEN = Format(_read_maven, _write_maven)
