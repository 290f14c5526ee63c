"""Takes back the tests inside a source file, and leaves the code that they test. No I/O."""

import ast
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import accumulate

SUFFIXES = (".py", ".rs")

_Definition = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef

_RUST_COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]* | /\*.*?(?:\*/|\Z) | \bb?r(\#{0,9})".*?(?:"\1|\Z) | "(?:\\.|[^"\\])*+"?
    | '(?:\\.[^'\n]{0,8}|[^'\\])'""",
    re.VERBOSE | re.DOTALL,
)
_RUST_TEST = re.compile(r"#\[(?:\w+::|cfg\((?:all\()?)?test\b")
_RUST_NAME = re.compile(r"\b(mod|fn)\s+(\w+)")
_RUST_MODULE_CONDITION = "#![cfg"


def has_tests(path: str, text: str) -> bool:
    if path.endswith(".py"):
        return ">>>" in text
    return bool(_RUST_TEST.search(text) or any(_rust_examples(text)))


def with_original_tests(path: str, old: str, new: str) -> str:
    """`new` itself if it has all the tests of `old`."""
    if path.endswith(".py"):
        return _with_doctests(old, new)
    if new.count(_RUST_MODULE_CONDITION) > old.count(_RUST_MODULE_CONDITION):
        return old  # Such a line can leave the whole file out of a test build.
    return _with_rust_examples(old, _with_rust_tests(old, new))


def _with_rust_tests(old: str, new: str) -> str:
    """Each old test module or function takes the place of its namesake, or goes at the end."""
    originals = defaultdict[str, deque[str]](deque)
    for name, is_test, text in _rust_items(old):
        if is_test:
            originals[name].append(text)
    pieces = []
    for name, is_test, text in _rust_items(new):
        # A function may have a namesake for the other builds, which is no test.
        if originals.get(name) and (is_test or name.startswith("mod ")):
            original = originals[name].popleft()
            space = text[: len(text) - len(text.lstrip())]
            pieces.append(space + original.lstrip())
        else:
            pieces.append(text)
    return "".join((*pieces, *(f"\n{it.lstrip()}\n" for left in originals.values() for it in left)))


def _rust_items(text: str) -> Iterator[tuple[str, bool, str]]:
    """The file in pieces: each top-level item's name, whether it is a test, and its text.

    An item's text includes the comments and attributes above it.
    """
    code = _RUST_COMMENT_OR_LITERAL.sub(lambda it: " " * len(it[0]), text)
    depth = start = 0
    for mark in re.finditer("[{};]", code):
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        if depth == 0:
            head = code[start : mark.end()].partition("{")[0]
            named, marked = _RUST_NAME.search(head), _RUST_TEST.search(head)
            # With `cfg(test)` a function is only a helper, which the code under test may call.
            is_test = bool(named and marked and (named[1] == "mod" or "cfg" not in marked[0]))
            yield " ".join(named.groups()) if named else "", is_test, text[start : mark.end()]
            start = mark.end()
    yield "", False, text[start:]


def _with_rust_examples(old: str, new: str) -> str:
    """An example that has changed or gone is added on an item that only rustdoc's tests see."""
    kept = set(_rust_examples(new))
    lost = "".join(it for it in _rust_examples(old) if it not in kept)
    return f"{new}\n{lost}#[cfg(doctest)]\npub struct OriginalExamples;\n" if lost else new


def _rust_examples(text: str) -> Iterator[str]:
    example: list[str] = []
    for line in map(str.lstrip, text.split("\n")):
        is_fence = line[3:].lstrip().startswith("```")
        if not line.startswith(("///", "//!")):
            example = []
        elif example or is_fence:
            example.append(f"///{line[3:]}\n")
            if is_fence and len(example) > 1:
                yield "".join(example)
                example = []


def _with_doctests(old: str, new: str) -> str:
    """Each definition that has lost an example gets its old docstring."""
    try:
        before, after = ast.parse(old), ast.parse(new)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return new if _doctests(old) <= _doctests(new) else old
    source, edited = _Source(old), _Source(new)
    edits = []
    for original, node in _namesakes(before, after):
        was, now = ast.get_docstring(original), ast.get_docstring(node)
        if _doctests(was or "") <= _doctests(now or ""):
            continue
        text = source.data[source.span(original.body[0])]
        if now is not None:
            edits.append((edited.span(node.body[0]), text))
            continue
        first = node.body[0]
        line = min(it.lineno for it in (first, *getattr(first, "decorator_list", ())))
        at = edited.offset(line, first.col_offset)
        indent = edited.data[edited.offset(line, 0) : at]
        edits.append((slice(at, at), text + (b"; " if indent.strip() else b"\n" + indent)))
    for span, text in sorted(edits, key=lambda it: -it[0].start):
        edited.data[span] = text
    return edited.data.decode()


class _Source:
    """Python's syntax tree counts columns in bytes."""

    def __init__(self, text: str) -> None:
        self.data = bytearray(text.encode())
        self._starts = [0, *accumulate(map(len, self.data.splitlines(keepends=True)))]

    def offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + column

    def span(self, node: ast.stmt) -> slice:
        end = self.offset(node.end_lineno or 0, node.end_col_offset or 0)
        return slice(self.offset(node.lineno, node.col_offset), end)


def _doctests(text: str) -> set[str]:
    """Each example with its expected output, which ends at a blank line."""
    examples: list[list[str]] = [[]]
    for line in map(str.strip, text.split("\n")):
        if not line or line.startswith(">>>"):
            examples.append([])
        examples[-1].append(line)
    return {"\n".join(it) for it in examples if it and it[0].startswith(">>>")}


def _namesakes(old: _Definition, new: _Definition) -> Iterator[tuple[_Definition, _Definition]]:
    """A name that is defined twice, as a property's is, is paired in order."""
    if new.body:
        yield old, new
    originals = defaultdict[str, deque[_Definition]](deque)
    for child in _inner_definitions(old):
        originals[child.name].append(child)
    for child in _inner_definitions(new):
        if originals.get(child.name):
            yield from _namesakes(originals[child.name].popleft(), child)


def _inner_definitions(
    node: _Definition,
) -> list[ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef]:
    kinds = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    return [it for it in node.body if isinstance(it, kinds)]
