"""What reaches Gradio at all: the optional password, and only the routes and values that the page uses."""

import base64
import binascii
import json
import re
import secrets

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Gradio's other routes store uploads for everyone, serve them to anyone, and fetch addresses.
_USED = re.compile(
    r"/gradio_api/(queue/(join|data)|heartbeat/[^/]+|info/?|cancel|reset/?|startup-events|app_id/?)"
)
_OWN_START = "/gradio_api/startup-events"  # Gradio calls this on itself; it shows nothing
MOST_BYTES = 1_000_000


class Gate:
    def __init__(self, app: ASGIApp, password: str) -> None:
        self.app, self.password = app, password

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        refusal = None
        if self.password and path != _OWN_START and not self._knows_password(request):
            challenge = {"WWW-Authenticate": 'Basic realm="Seq2Seq Lab", charset="UTF-8"'}
            refusal = Response("Give any name, and the class's password.", 401, challenge)
        elif path.startswith("/gradio_api") and not _USED.fullmatch(path):
            refusal = _refuse("The lab does not use this address.", 404)
        elif request.method == "POST" and not path.startswith("/lab/upload/"):
            if int(request.headers.get("content-length", MOST_BYTES + 1)) > MOST_BYTES:
                refusal = _refuse("That input is too long: the most is 1 MB.", 413)
            elif not _only_plain_values(body := await request.body()):
                refusal = _refuse("The page's inputs are text and numbers only.", 422)
            else:
                receive = _replaying(body, receive)
        await (refusal or self.app)(scope, receive, send)

    def _knows_password(self, request: Request) -> bool:
        try:
            given = base64.b64decode(request.headers.get("authorization", "").partition(" ")[2])
        except (binascii.Error, ValueError):
            return False
        return secrets.compare_digest(given.partition(b":")[2], self.password.encode())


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
