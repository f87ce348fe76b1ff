"""What reaches Gradio at all: only the routes and values that the page uses."""

import json
import re

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Gradio's other routes store uploads for everyone, serve them to anyone, and fetch addresses.
_USED = re.compile(
    r"/gradio_api/(queue/(join|data)|heartbeat/[^/]+|info/?|cancel|reset/?|startup-events|app_id/?)"
)
MOST_BYTES = 1_000_000


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        refusal = None
        if path.startswith("/gradio_api") and not _USED.fullmatch(path):
            refusal = _refuse("The lab does not use this address.", 404)
        elif request.method == "POST" and not path.startswith("/lab/upload/"):
            if int(request.headers.get("content-length", MOST_BYTES + 1)) > MOST_BYTES:
                refusal = _refuse("That input is too long: the most is 1 MB.", 413)
            elif not _only_plain_values(body := await request.body()):
                refusal = _refuse("The page's inputs are text and numbers only.", 422)
            else:
                receive = _replaying(body, receive)
        await (refusal or self.app)(scope, receive, send)


def _refuse(why: str, status: int) -> Response:
    return JSONResponse({"detail": why}, status)


def _only_plain_values(body: bytes) -> bool:
    """Gradio takes an object among the inputs for a file, which it would then fetch or copy."""
    try:
        values = json.loads(body).get("data") or []
        items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    except (ValueError, AttributeError, TypeError, RecursionError):
        return False
    return not any(isinstance(item, dict | list) for item in items)


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting = [{"type": "http.request", "body": body}]

    async def again() -> Message:
        return waiting.pop() if waiting else await receive()

    return again
