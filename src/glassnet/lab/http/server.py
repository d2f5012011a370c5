"""Serves each view's page, the static files, and `Lab.dispatch_json` at POST /api."""

import socket
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from glassnet.lab.api import Lab
from glassnet.lab.http.security import SameOriginMiddleware

STATIC_DIRECTORY = Path(__file__).parents[1] / "static"
# Starlette asks `mimetypes`, which on Windows reads the registry. There .js is often text/plain,
# and browsers refuse to run such a module.
CONTENT_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}


class _StaticFiles(StaticFiles):
    def file_response(self, full_path: Any, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(full_path, *args, **kwargs)
        response.headers["Content-Type"] = CONTENT_TYPES.get(Path(full_path).suffix, "text/plain")
        return response


def get_page_path(view_name: str) -> str:
    """Return a view's URL path. static/shared/transport.js has the same mapping."""
    return "/" if view_name == "lesson" else f"/{view_name}"


def create_app(lab: Lab) -> Starlette:
    async def handle_api_request(request: Request) -> Response:
        body = await _read_body(request, lab.max_request_bytes)
        # An ErrorResponse also has status 200: browsers log a 4xx as a fault of the page.
        content = await run_in_threadpool(lab.dispatch_json, body)
        return Response(content, media_type="application/json")

    return Starlette(
        routes=[
            Route("/api", handle_api_request, methods=["POST"]),
            *map(_create_page_route, lab.views),
            Mount("/static", _StaticFiles(directory=STATIC_DIRECTORY)),
        ],
        middleware=[Middleware(SameOriginMiddleware)],
        exception_handlers={HTTPException: _handle_exception, Exception: _handle_exception},
    )


def run_server(lab: Lab, listener: socket.socket) -> None:
    """Answer requests on `listener` until interrupted."""
    config = uvicorn.Config(create_app(lab), log_level="warning", ws="none", lifespan="off")
    uvicorn.Server(config).run([listener])


def _create_page_route(view_name: str) -> Route:
    async def get_page(_: Request) -> Response:
        path = STATIC_DIRECTORY / view_name / "index.html"
        return FileResponse(path, media_type=CONTENT_TYPES[".html"])

    return Route(get_page_path(view_name), get_page)


async def _read_body(request: Request, max_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise HTTPException(413, f"the request exceeds the limit of {max_bytes:,} bytes")
    return bytes(body)


def _handle_exception(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    return JSONResponse({"error": "the lab's server failed; its terminal has the details"}, 500)
