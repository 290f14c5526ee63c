"""An agent's own tools for the web work on an admitted host, and any other host is named."""

import json

import pytest

from tests.support.agents import SECRET, USUAL, usual_profile
from tests.support.providers import provider, warnings_of

pytestmark = pytest.mark.agents
ADMITTED, BLOCKED = "docs.example.org", "other.example.org"
FETCH = {
    "cc": 'WebFetch {"url": "URL", "prompt": "Read it."}',
    "opencode": 'webfetch {"url": "URL", "format": "text"}',
    "dsh": 'web_fetch {"url": "URL"}',
    "gemini": 'web_fetch {"prompt": "Read URL"}',
    "qwen": 'web_fetch {"url": "URL", "prompt": "Read it."}',
    "copilot": 'web_fetch {"url": "URL"}',
}
# These search through their provider. Each has what marks that request.
SEARCH = {
    "cc": ('WebSearch {"query": "marmalade"}', '"web_search_'),
    "codex": (f"web__run {json.dumps({'search_query': [{'q': 'marmalade'}]})}", "/alpha/search"),
    "dsh": ('web_search {"queries": ["marmalade"]}', '"web_search_'),
    "gemini": ('google_web_search {"query": "marmalade"}', '"googleSearch"'),
}


@pytest.mark.parametrize("kind", sorted({*FETCH, *SEARCH}))
def test_it_fetches_and_searches(box, kind):
    hosts = (ADMITTED, BLOCKED) if kind in FETCH else ()
    calls = [FETCH[kind].replace("URL", f"https://{host}/page") for host in hosts]
    calls += SEARCH.get(kind, ())[:1]
    prompt = "".join(f"TOOL: {call}\n" for call in calls)
    with provider(box, USUAL[kind][0], ADMITTED, key=SECRET) as model:
        profile = usual_profile(box, kind, kind)
        worker = box.finish(profile=profile, prompt=prompt, allow_hosts=[ADMITTED])
    said = box.cli("logs", 1, "--full").stdout
    assert worker["state"] == "done", said
    if kind == "gemini":  # It has its provider fetch the page.
        assert any(b'"urlContext"' in it.body for it in model.seen), said
    elif kind in FETCH:
        assert "/page" in [it.target for it in model.seen], said
        assert [BLOCKED in warning for warning in warnings_of(worker)] == [True]
    if kind in SEARCH:
        searches = [it for it in model.seen if SEARCH[kind][1] in it.target + it.body.decode()]
        assert searches, said
        assert all(SECRET in str(it.headers) for it in searches)
