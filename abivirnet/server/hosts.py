"""Keeps other people's web pages from using the server through a visitor's browser."""

import ipaddress
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send


class OwnHostsOnly:
    """`names` are the user's own, such as a proxy's, on any port."""

    def __init__(self, app: ASGIApp, listening: str, names: Iterable[str]) -> None:
        self._app = app
        self._listening = listening.lower()
        self._names = set(map(_name_in, names)) - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(Headers(scope=scope))):
            return await JSONResponse({"detail": refusal}, 403)(scope, receive, send)
        await self._app(scope, receive, send)

    def _refusal(self, headers: Headers) -> str | None:
        host = headers.get("host", "")
        name = _name_in(host)
        # Anyone can point a name of theirs at this machine, but not an address.
        if not (name in ("localhost", self._listening) or name in self._names or _is_address(name)):
            return "This server is not known by that name. If the name is yours, start it with --allow-host NAME."
        origin = headers.get("origin")
        if origin is None:  # as when a page embeds a video or a frame, but also when a link is followed
            is_embedded = headers.get("sec-fetch-dest", "document") != "document"
            is_foreign = is_embedded and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        else:
            is_foreign = origin.partition("://")[2].lower() != host.lower() and _name_in(origin) not in self._names
        return "A page of another site may not use this server." if is_foreign else None


def refuse_proxies(request: Request) -> None:
    """A proxy in front makes a server on loopback public, without its being told. nginx by default speaks HTTP/1.0."""
    name = _name_in(request.headers.get("host", ""))
    is_local = name == "localhost" or (_is_address(name) and ipaddress.ip_address(name).is_loopback)
    is_forwarded = any(
        header.startswith(("forwarded", "x-forwarded-", "x-real-ip", "via")) for header in request.headers
    )
    if is_forwarded or request.scope["http_version"] == "1.0" or not is_local:
        raise HTTPException(403, "The default library is not shown through a proxy. Start the server with --library.")


def _name_in(address: str) -> str:
    """Without any scheme or port."""
    with suppress(ValueError):
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    return ""


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return False
