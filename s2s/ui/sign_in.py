"""The optional password. A browser trades it for a key, which it then sends in a header, since a frame may
get neither cookies nor the browser's own prompt. A program gives it by HTTP Basic.
"""

import asyncio
import base64
import contextlib
import hmac
import math
import re
import secrets
import time
import unicodedata
from pathlib import Path

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from s2s.errors import Refusal
from s2s.runs.files import write_atomically
from s2s.server.classroom.key import PAGE as TEACHERS_PAGE

FREE_GUESSES = 100  # a whole class may be behind one address, and mistype
SECONDS_A_GUESS = 1.0
LONGEST_WAIT = 30.0

# Gradio's own files, which a browser asks for with no header of ours, and Gradio's call to itself.
_PUBLIC = re.compile(
    r"/(assets|static|svelte)/.+|/theme\.css|/favicon\.ico|/manifest\.json|/gradio_api/startup-events"
)
_FORM = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Seq2Seq Lab</title>
<style>{css}</style>
<noscript>Seq2Seq Lab needs JavaScript.</noscript>
<form hidden>
  <h1>Seq2Seq Lab</h1>
  <p>Whoever runs this lab can give you its password.</p>
  <label for="password">Password</label>
  <input id="password" type="password" autocomplete="current-password" required>
  <button>Sign in</button>
  <p role="alert"></p>
</form>
<script>{js}</script>
""".format(**{kind: Path(__file__).with_suffix(f".{kind}").read_text("utf-8") for kind in ("css", "js")})


def key_for(password: str, home: Path) -> str:
    """It cannot be guessed from the password, and lasts through a restart until the password is changed."""
    path = home / "sign-in-secret"
    try:
        secret = path.read_bytes()
    except OSError:
        secret = b""
    if len(secret) < 32:
        secret = secrets.token_bytes(32)
        with contextlib.suppress(Refusal):  # then everyone signs in again after a restart
            write_atomically(path, secret)
    return hmac.new(secret, _as_typed(password), "sha256").hexdigest()


def _as_typed(password: str) -> bytes:
    """Keyboards compose accents in two ways, and a phone adds a space."""
    return unicodedata.normalize("NFC", password.strip()).encode(errors="replace")


class Guesses:
    """After its free guesses, an address gets one a second. Tries queue, so the right one still gets in."""

    def __init__(self) -> None:
        self._forgiven: dict[str, float] = {}  # when each address will have a clean sheet again

    def wait(self, address: str, right: bool, now: float) -> float:
        """The seconds to hold the answer back, or infinity for no answer. Its speed must not tell it."""
        owed = max(0.0, self._forgiven.get(address, now) - now)
        wait = max(0.0, owed - FREE_GUESSES * SECONDS_A_GUESS)
        if wait > LONGEST_WAIT:
            return math.inf
        if not right:
            self._forgiven = {each: when for each, when in self._forgiven.items() if when > now}
            self._forgiven[address] = now + owed + SECONDS_A_GUESS
        return wait


class SignIn:
    def __init__(self, app: ASGIApp, password: str, key: str) -> None:
        self.app, self._password, self._key, self._guesses = app, _as_typed(password), key, Guesses()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else await self._answer(HTTPConnection(scope))
        await (answer or self.app)(scope, receive, send)

    async def _answer(self, request: HTTPConnection) -> Response | None:
        """Nothing, for a request that may pass."""
        path = request.scope["path"].removeprefix(request.scope.get("root_path", "")) or "/"
        key = request.headers.get("x-lab-key", "")
        if _PUBLIC.fullmatch(path) or hmac.compare_digest(key.encode(), self._key.encode()):
            return None
        headers = {"Cache-Control": "no-store"}
        if (guess := _guess(request)) is not None:
            right = hmac.compare_digest(guess, self._password)
            wait = self._guesses.wait(request.client.host if request.client else "", right, time.monotonic())
            if wait == math.inf:
                why = "Too many wrong passwords are coming from your network: try again in a minute."
                return JSONResponse({"detail": why}, 429, headers)
            await asyncio.sleep(wait)
            if right:
                return JSONResponse({"key": self._key}, 200, headers) if path == "/lab/sign-in" else None
        # Some programs send a password only when challenged. A browser, which names a language, would prompt.
        if "accept-language" not in request.headers:
            headers["WWW-Authenticate"] = 'Basic realm="Seq2Seq Lab", charset="UTF-8"'
        if path in ("/", f"/{TEACHERS_PAGE}"):
            return HTMLResponse(_FORM, 401, headers)
        why = "This lab needs its password." if guess is None else "That is not the password."
        return JSONResponse({"detail": why}, 401, headers)


def _guess(request: HTTPConnection) -> bytes | None:
    """The form has a header of its own, since a notebook's proxy may use Authorization for itself."""
    credentials = request.headers.get("x-lab-password") or request.headers.get("authorization", "")
    scheme, _, encoded = credentials.partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        return _as_typed(base64.b64decode(encoded).decode().partition(":")[2])
    except ValueError:
        return None
