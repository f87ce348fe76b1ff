"""Files in and out, on routes of the lab's own, so that no file is ever at an address that others can use."""

import asyncio
import secrets
from collections import OrderedDict
from collections.abc import Callable
from urllib.parse import quote

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.server.lab import BYTES_FOR_A_PARAMETER, Lab

Sent = dict[str, str]  # what the browser was told when it sent a file
MOST_TICKETS = 200
UPLOADS_AT_ONCE = 8  # each is held in memory
UPLOAD_SECONDS = 300


def uploaded(sent: Sent) -> tuple[str, str]:
    """The file's id and its name."""
    if "error" in sent:
        raise Refusal(sent["error"])
    return sent.get("id", ""), sent.get("name", "")


class Transfers:
    def __init__(self, lab: Lab, base: str) -> None:
        self.lab, self._base = lab, base
        self.routes = [
            Route(f"/{base}/upload/{{kind}}", self._upload, methods=["POST"]),
            Route(f"/{base}/download/{{ticket}}", self._download),
        ]
        self._tickets: OrderedDict[str, tuple[str, Callable[[], bytes]]] = OrderedDict()
        self._uploading = asyncio.Semaphore(UPLOADS_AT_ONCE)

    def offer(self, name: str, make: Callable[[], bytes]) -> str:
        """An address that gives this file once."""
        self._tickets[ticket := secrets.token_hex(16)] = name, make
        if len(self._tickets) > MOST_TICKETS:
            self._tickets.popitem(last=False)
        return f"{self._base}/download/{ticket}"

    async def _download(self, request: Request) -> Response:
        if not (offered := self._tickets.pop(request.path_params["ticket"], None)):
            return PlainTextResponse("That download has been used: press its button again.", 404)
        try:
            content = await asyncio.to_thread(offered[1])
        except Refusal as refusal:
            return PlainTextResponse(str(refusal), 409)
        disposition = f"attachment; filename*=UTF-8''{quote(offered[0], safe='')}"
        headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
        return Response(content, headers=headers, media_type="application/octet-stream")

    async def _upload(self, request: Request) -> Response:
        try:
            visitor = self.lab.visitors.identify(request.headers.get("x-visitor"))
            # The server reads no more than the declared length, so checking that is enough.
            self._check(
                request.path_params["kind"], int(request.headers.get("content-length", 2**40)), visitor
            )
            async with self._uploading, asyncio.timeout(UPLOAD_SECONDS):
                content = await request.body()
                return JSONResponse(
                    {"id": await asyncio.to_thread(self.lab.store.keep_file, visitor, content)}
                )
        except Refusal as refusal:
            return JSONResponse({"error": str(refusal)}, 413)
        except TimeoutError, ClientDisconnect:
            return JSONResponse({"error": "The upload took too long: try it again."}, 408)

    def _check(self, kind: str, size: int, visitor: str) -> None:
        if kind != "run":
            limits.check_size(size, "this file")
        elif size > (most := (BYTES_FOR_A_PARAMETER + 1) * self.lab.limits.parameters + 10**7):
            raise Refusal(f"This file is larger than any run that this server can open ({most // 10**6} MB).")
        self.lab.store.check_room(visitor, size=size)
