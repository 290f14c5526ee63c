"""Takes back the tests inside a source file, and leaves the code that they test. No I/O."""

import ast
import re
from collections.abc import Iterator

SUFFIXES = (".py", ".rs")

_Definition = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef

# Comments and literals are matched so that the braces in them are passed over.
_RUST_TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?(?:\*/|\Z) | \bb?r(\#*)".*?(?:"\1|\Z) | "(?:\\.|[^"\\])*+"?
    | '(?:\\.[^'\n]{0,8}|[^'\\])' | [{};]
    | (?P<test>
        (?:\#\[(?:ignore|should_panic)[^\]\n]{0,200}\]\s*){0,2} \#\[(?:\w+::)?test\b
      | \#\[cfg\((?:all\()?test\b[^\]\n]{0,200}\]\s*(?:\#\[[^\]\n]{0,200}\]\s*){0,9}
        (?:pub(?:\(\w+\))?\s+)?mod\b
    )""",
    re.VERBOSE | re.DOTALL,
)
_RUST_DOC_COMMENT = re.compile(r"(?:^[ \t]*//[/!].*\n)+", re.MULTILINE)
_RUST_EXAMPLE = re.compile(r"^/// ?```.*?^/// ?```\n", re.MULTILINE | re.DOTALL)


def with_original_tests(path: str, old: str, new: str) -> str:
    """`new` itself if its tests are those of `old`."""
    if path.endswith(".py"):
        return _with_doctests(old, new) if ">>>" in old else new
    return _with_rust_examples(old, _with_rust_tests(old, new))


def _with_rust_tests(old: str, new: str) -> str:
    """The old test modules and functions take the places of the new ones, in order."""
    originals = [old[start:end] for start, end in _rust_tests(old)]
    if not originals:
        return new
    pieces, at = [], 0
    for start, end in _rust_tests(new):
        before = new[at:start]
        pieces.append(before + originals.pop(0) if originals else before.rstrip())
        at = end
    return "".join((*pieces, new[at:], *(f"\n{test}\n" for test in originals)))


def _rust_tests(text: str) -> Iterator[tuple[int, int]]:
    """Where each test module and test function lies, if it is at the top level of the file."""
    depth, start = 0, None
    for token in _RUST_TOKEN.finditer(text):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0 and start is None and token["test"]:
            start = token.start()
        elif depth == 0 and start is not None and token[0] in ("}", ";"):
            yield start, token.end()
            start = None


def _with_rust_examples(old: str, new: str) -> str:
    """An example that has changed or gone is added on an item that only rustdoc's tests see."""
    kept = set(_rust_examples(new))
    lost = "".join(it for it in _rust_examples(old) if it not in kept)
    return f"{new}\n{lost}#[cfg(doctest)]\npub struct OriginalExamples;\n" if lost else new


def _rust_examples(text: str) -> Iterator[str]:
    for comment in _RUST_DOC_COMMENT.findall(text):
        yield from _RUST_EXAMPLE.findall(re.sub(r"(?m)^[ \t]*//[/!]", "///", comment))


def _with_doctests(old: str, new: str) -> str:
    """Each definition that is still there gets its old docstring, if that had examples."""
    try:
        before, after = (dict(_definitions(ast.parse(text), "")) for text in (old, new))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return new  # The check itself says whether this is Python.
    lines = new.encode().splitlines(keepends=True)
    # From the bottom up, so that an edit moves none of the lines that are still to be edited.
    places = {name: (it.body[0].lineno, it.body[0].col_offset) for name, it in after.items()}
    for name in sorted(places, key=places.__getitem__, reverse=True):
        node = after[name]
        original = before.get(name)
        docstring = (original and ast.get_docstring(original)) or ""
        if not original or ">>>" not in docstring or docstring == ast.get_docstring(node):
            continue
        text = ast.get_source_segment(old, original.body[0]) or ""
        first = node.body[0]
        line = min(it.lineno for it in (first, *getattr(first, "decorator_list", ()))) - 1
        indent = lines[line][: first.col_offset]
        if indent.strip():  # The body shares a line with its `def`, and moves below it.
            head, indent = indent.rstrip(), b" " * (getattr(node, "col_offset", 0) + 4)
            lines[line] = indent + lines[line][first.col_offset :]
            text = f"{head.decode()}\n{indent.decode()}{text}"
        else:
            text = indent.decode() + text
        end = line if ast.get_docstring(node) is None else first.end_lineno
        lines[line:end] = [f"{text}\n".encode()]
    return b"".join(lines).decode()


def _definitions(node: _Definition, name: str) -> Iterator[tuple[str, _Definition]]:
    if node.body:
        yield name, node
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _definitions(child, f"{name}.{child.name}")
