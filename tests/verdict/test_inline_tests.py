"""Tests inside a source file are taken back, and the code around them stays."""

import pytest

from agent_box_supervisor.changes.check_files.inline_tests import with_original_tests

MODULE = """#[cfg(test)]
#[allow(unused)]
mod tests {
    // A lone } in a comment.
    #[test]
    fn a<'a>() { assert_eq!(f('}', "\\"}", r#"}"}"#), 1); /* } */ }
}
"""
FUNCTION = "#[should_panic]\n#[tokio::test]\nasync fn b() { g() }\n"
EXAMPLE = "/// ```\n/// assert!(f());\n/// ```\n"


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        (f"old;\n{MODULE}end;\n", f"new;\n{MODULE}end;\n", None),
        (
            f"old;\n{MODULE}end;\n",
            f"new;\n{MODULE.replace('1', '2')}end;\n",
            f"new;\n{MODULE}end;\n",
        ),
        (f"old;\n\n{MODULE}", "new;\n", f"new;\n\n{MODULE}"),
        (f"old;\n{MODULE}", f"new;\n{MODULE}\n/// New.\n{FUNCTION}", None),
        (MODULE, f"#[cfg(any())]\n{MODULE}", MODULE),
        (MODULE, MODULE.replace("#[cfg(test)]", "// None."), MODULE),
        (f"old;\n{MODULE}", f"#![cfg(not(test))]\nnew\n{MODULE}", f"old;\n{MODULE}"),
        (FUNCTION, f"#[ignore] // flaky\n{FUNCTION}", FUNCTION),
        ("#[cfg(test)]\nmod tests;\n", "new;\n", "new;\n\n#[cfg(test)]\nmod tests;\n"),
        ("old;\n", f"new;\n{MODULE}", None),
        (
            f"{MODULE}",
            f"#[cfg(test)]\nmod mock {{}}\n#[cfg(test)]\nuse mock::Clock;\n{MODULE}",
            None,
        ),
        (f"/// Old.\n{EXAMPLE}old;\n", f"/// New.\n{EXAMPLE}new;\n", None),
        (
            EXAMPLE.replace("///", "  //!"),
            "new;\n",
            f"new;\n\n{EXAMPLE}#[cfg(doctest)]\npub struct OriginalExamples;\n",
        ),
    ],
)
def test_rust(old, new, wanted):
    assert with_original_tests("lib.rs", old, new) == (wanted or new)


DOCTEST = '    """Größe.\n\n    >>> f()\n    1\n    """\n'


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        (f"def f():\n{DOCTEST}    old\n", f"def f():\n{DOCTEST}    new\n", None),
        (
            f"def f():\n{DOCTEST}",
            'def f():\n    ""\n    new\n',
            f"def f():\n{DOCTEST}    new\n",
        ),
        (
            f"class A:\n{DOCTEST}def f():\n{DOCTEST}",
            "class A:\n    @cache\n    def g(): pass\ndef f():\n    new\n",
            f"class A:\n{DOCTEST}    @cache\n    def g(): pass\ndef f():\n{DOCTEST}    new\n",
        ),
        ('">>> 1"\nold\n', "new\n", '">>> 1"\nnew\n'),
        (f"def f():\n{DOCTEST}", "def f(): new\n", f"def f(): {DOCTEST.strip()}; new\n"),
        (f"def f():\n{DOCTEST}", 'def f(): ""; new\n', f"def f(): {DOCTEST.strip()}; new\n"),
        (f"def f():\n{DOCTEST}", f"def f():\n{DOCTEST.replace('Größe', 'Size')}", None),
        (
            f"def f():\n{DOCTEST}def f(): old\n",
            f"def f():\n{DOCTEST.replace('1', '2')}def f(): new\n",
            f"def f():\n{DOCTEST}def f(): new\n",
        ),
        (f"def f():\n{DOCTEST}", "def other():\n    new\n", None),
        (f"def f():\n{DOCTEST}", "def f(:\n", f"def f():\n{DOCTEST}"),
        (f"def f():\n{DOCTEST}", f"def f[T](:\n{DOCTEST}", None),
    ],
)
def test_python(old, new, wanted):
    assert with_original_tests("a.py", old, new) == (wanted or new)
