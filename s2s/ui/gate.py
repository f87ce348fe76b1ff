"""What reaches Gradio at all: only the routes that the page uses."""

import re

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# Gradio's other routes store uploads for everyone, serve them to anyone, and fetch addresses.
_USED = re.compile(r"/gradio_api/(info/?|startup-events|app_id/?)")
MOST_BYTES = 1_000_000


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)


def _refusal(request: Request) -> JSONResponse | None:
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    if path.startswith("/gradio_api") and not _USED.fullmatch(path):
        return JSONResponse({"detail": "The lab does not use this address."}, 404)
    limited = request.method == "POST" and not path.startswith("/lab/upload/")
    if limited and int(request.headers.get("content-length", MOST_BYTES + 1)) > MOST_BYTES:
        return JSONResponse({"detail": "That input is too long: the most is 1 MB."}, 413)
    return None
