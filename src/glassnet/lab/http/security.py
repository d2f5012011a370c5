"""Rejects requests from other sites, and keeps the lab's pages from loading other sites."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, so that the lab can be reached through an SSH tunnel.
LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # after an upgrade, the previous version's scripts are stale
}


class SameOriginMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        reason = get_rejection_reason(Headers(scope=scope)) if scope["type"] == "http" else None
        app = JSONResponse({"error": reason}, 403) if reason else self.app
        await app(scope, receive, send_with_headers)


def get_rejection_reason(headers: Headers) -> str | None:
    host = headers.get("host", "")
    if not LOOPBACK_HOST.fullmatch(host):
        return "foreign Host header: the lab answers only at 127.0.0.1 or localhost"
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return "foreign Origin header: the lab answers only its own pages"
    return None
