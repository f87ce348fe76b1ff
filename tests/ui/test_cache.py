"""What is rendered once must be what Gradio would have rendered for that very request."""

import re

import httpx


def test_the_page_and_its_files_are_gradios_own_for_each_address(server):
    def both(path, **headers):
        asked = ({"accept-encoding": each} | headers for each in ("identity", "gzip", "gzip"))
        plain, *kept = (httpx.get(server.url + path, headers=each, trust_env=False) for each in asked)
        assert all((each.status_code, each.text) == (plain.status_code, plain.text) for each in kept)
        return kept[-1]

    page = both("/")
    assert page.headers["content-encoding"] == "gzip" and "cache-control" not in page.headers
    assert "lab.example" in both("/", **{"x-forwarded-host": "lab.example"}).text
    assert "lab.example" not in both("/").text
    assert "immutable" in both(re.search(r"/assets/[^\"]+\.js", page.text)[0]).headers["cache-control"]
    assert "cache-control" not in both("/assets/missing.js").headers
