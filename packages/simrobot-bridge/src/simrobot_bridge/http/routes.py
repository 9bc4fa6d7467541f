"""Every route of the bridge, and how an answer becomes a response."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from aiohttp import web

from simrobot.errors import InvalidMessageError
from simrobot.protocol import API, SOCKET
from simrobot_bridge.bridge import Bridge
from simrobot_bridge.browser import routes as tab_routes
from simrobot_bridge.http import broker, model_routes
from simrobot_bridge.runtime.base import Answer
from simrobot_bridge.viewer.socket import serve_page

Handler = Callable[[Bridge, web.BaseRequest], Awaitable[Answer]]

API_ROUTES: list[tuple[str, str, Handler]] = [
    ("GET", "/health", broker.health),
    ("GET", "/robot", broker.describe),
    ("GET", "/observation", broker.observe),
    ("POST", "/lease", broker.claim),
    ("DELETE", "/lease", broker.release),
    ("POST", "/action", broker.act),
    ("POST", "/step", broker.step),
    ("POST", "/reset", broker.reset),
    ("GET", "/frames", broker.frames),
    ("GET", "/task", broker.task),
    ("GET", "/input", broker.held_input),
    # The page's.
    ("GET", "/scene", broker.scene),
    ("POST", "/expert", broker.expert),
    ("GET", "/catalog", model_routes.catalog),
    ("POST", "/model", model_routes.choose_model),
    ("POST", "/upload", model_routes.upload),
    # Those of a tab that runs the physics.
    ("GET", "/package", tab_routes.package_file),
    ("GET", "/tab", tab_routes.report),
]
"""Method, path under `API`, and handler. The server asks for the token before it looks here."""

PAGE = Path(__file__).parents[1] / "page"
PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' blob: data:; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
# A script's own policy binds only a Worker that it starts. MuJoCo's bindings make their functions from text.
# Its type is given because on Windows the registry may call a script plain text, which browsers refuse to run.
SCRIPT_HEADERS = PAGE_HEADERS | {
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'unsafe-eval'",
    "Content-Type": "text/javascript",
}
PIECE = 256 * 1024  # bytes of a large answer that are sent in one turn of the event loop


class NotFoundError(InvalidMessageError):
    status = 404


def make_router(bridge: Bridge) -> web.UrlDispatcher:
    router = web.UrlDispatcher()
    for method, path, handler in API_ROUTES:
        router.add_route(method, API + path, partial(_answer, handler, bridge))
    router.add_route("GET", SOCKET, partial(serve_page, bridge))
    # The page's own files are public. They hold no secret, and the page must load before it can show the token.
    router.add_get("/", partial(_page_file, PAGE / "index.html"))
    for file in PAGE.rglob("*"):
        if file.is_file():
            router.add_get(f"/{file.relative_to(PAGE).as_posix()}", partial(_page_file, file))
    return router


def not_found(path: str) -> NotFoundError:
    if not path.startswith(API):
        return NotFoundError(f"Nothing here. The page is at /, and the protocol under {API}.")
    routes = ", ".join(f"{method} {path}" for method, path, _ in API_ROUTES)
    return NotFoundError(f"No such route under {API}; use one of {routes}.")


async def _answer(handler: Handler, bridge: Bridge, request: web.BaseRequest) -> web.StreamResponse:
    answer = await handler(bridge, request)
    if isinstance(answer, bytes | memoryview):
        return await _stream(memoryview(answer), request)
    return web.Response(body=answer.model_dump_json().encode() if answer else b"{}", content_type="application/json")


async def _stream(content: memoryview, request: web.BaseRequest) -> web.StreamResponse:
    """Piece by piece, since copying a large picture at once would keep the owner's actions waiting."""
    response = web.StreamResponse(headers={"Content-Type": "application/octet-stream"})
    response.content_length = len(content)
    await response.prepare(request)
    for start in range(0, len(content), PIECE):
        await response.write(content[start : start + PIECE])
        await asyncio.sleep(0)
    return response


async def _page_file(file: Path, request: web.BaseRequest) -> web.FileResponse:
    return web.FileResponse(file, headers=SCRIPT_HEADERS if file.suffix == ".js" else PAGE_HEADERS)
