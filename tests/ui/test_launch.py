"""Starting the lab, and who gets in."""

import httpx

from benchmarks.server import Server


def test_a_password_guards_every_route():
    with (
        Server(S2S_WORKERS=1, S2S_PASSWORD="clé") as server,
        httpx.Client(base_url=server.url, trust_env=False) as client,
    ):
        for path in ("/", "/config", "/lab/download/0", "/gradio_api/queue/data?session_hash=0"):
            assert client.get(path).status_code == client.get(path, auth=("any", "cle")).status_code == 401
        assert client.post("/lab/upload/pairs", content=b"a,b").status_code == 401
        assert client.get("/", auth=("any", "clé")).status_code == 200
