"""Keeps web pages away from this server.

It checks Host against DNS rebinding, and Origin against requests from other
sites. It admits localhost and any IP address as Host, since rebinding needs a
name, and loopback origins. List others, with commas between them:

    MCP_ALLOWED_HOSTS=mcp,mcp.example.com
    MCP_ALLOWED_ORIGINS=https://app.example.com
"""

import os
import re
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any, TypeVar

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Server = TypeVar("Server")

SAFE_HOST = re.compile(r"localhost|\d+(\.\d+){3}|\[[\da-f:.]+\]")
SAFE_ORIGIN = re.compile(r"https?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")


class HostGuard:
    """ASGI middleware that answers 403 unless Host and Origin are allowed."""

    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        """Guard the requests and WebSocket upgrades of app."""
        self.app = app

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        """Refuse the request, or pass it on."""
        reason = _refusal(_header(scope, b"host"), _header(scope, b"origin"))
        if not reason:
            await self.app(scope, receive, send)
        elif scope["type"] == "http":
            await _forbid(send, "http.response", reason)
        elif "websocket.http.response" in (scope.get("extensions") or {}):
            await _forbid(send, "websocket.http.response", reason)
        else:
            await send({"type": "websocket.close"})


def guard_server(server: Server) -> Server:
    """Put HostGuard in front of each HTTP app that a FastMCP server builds."""
    for method in ("http_app", "streamable_http_app", "sse_app"):
        if hasattr(server, method):
            setattr(server, method, _guarding(getattr(server, method)))
    return server


def _guarding(build_app: Callable[..., Any]) -> Callable[..., Any]:
    def build(*args: Any, **kwargs: Any) -> Any:
        app = build_app(*args, **kwargs)
        app.add_middleware(HostGuard)
        return app

    return build


def _refusal(host: str, origin: str) -> str:
    name = re.sub(r":\d+$", "", host)
    host_listed = {host, name} & _list("MCP_ALLOWED_HOSTS")
    if host and not SAFE_HOST.fullmatch(name) and not host_listed:
        return "This Host is not allowed. To allow it, add it to MCP_ALLOWED_HOSTS."
    origin_listed = origin in _list("MCP_ALLOWED_ORIGINS")
    if origin and not SAFE_ORIGIN.fullmatch(origin) and not origin_listed:
        return "This Origin is not allowed. To allow it, add it to MCP_ALLOWED_ORIGINS."
    return ""


def _header(scope: Message, name: bytes) -> str:
    values = [value for key, value in scope.get("headers", []) if key == name]
    return b", ".join(values).decode("latin-1").lower()


def _list(variable: str) -> set[str]:
    entries = os.environ.get(variable, "").lower().split(",")
    return {entry.strip().removesuffix("/") for entry in entries} - {""}


async def _forbid(send: Send, kind: str, reason: str) -> None:
    headers = [(b"content-type", b"text/plain")]
    await send({"type": f"{kind}.start", "status": 403, "headers": headers})
    await send({"type": f"{kind}.body", "body": f"{reason}\n".encode()})
