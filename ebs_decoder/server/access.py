"""Who may connect."""

import hmac
import ipaddress
import socket
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit

from websockets.http11 import Request

from ..errors import OptionError


@dataclass(frozen=True)
class Access:
    """``origins`` are the web pages that may connect, such as ``https://example.org``, or ``*`` for all."""

    token: str | None = field(default=None, repr=False)
    origins: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.token == "":
            raise OptionError("the token is empty")
        for origin in self.origins:
            if origin not in ("*", "null") and "://" not in origin:
                raise OptionError(f"an origin needs its scheme, as in https://{origin}")

    def refusal(self, request: Request) -> tuple[HTTPStatus, str] | None:
        hosts = request.headers.get_all("Host")
        if not all(self._allows(origin.lower(), hosts) for origin in request.headers.get_all("Origin")):
            return HTTPStatus.FORBIDDEN, "pages of this origin may not connect; see --allow-origin"
        if self.token is not None and not any(_same(each, self.token) for each in _tokens(request)):
            return HTTPStatus.UNAUTHORIZED, "give the token, as ?token=... or as Authorization: Bearer ..."
        return None

    def _allows(self, origin: str, hosts: list[str]) -> bool:
        if "*" in self.origins or origin in [each.lower().rstrip("/") for each in self.origins]:
            return True
        # Some libraries name the server itself as the origin. So does a page whose domain has been
        # pointed at this machine, which is why not every name will do.
        return [origin.partition("://")[2]] == [host.lower() for host in hosts] and _names_us(origin)


def _names_us(origin: str) -> bool:
    try:
        name = urlsplit(origin).hostname or ""
        return name in ("localhost", socket.gethostname().lower()) or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def _tokens(request: Request) -> list[str]:
    query = request.path.partition("?")[2].replace("+", "%2B")  # tokens are often base64
    headers = [value.partition(" ") for value in request.headers.get_all("Authorization")]
    return [value for name, value in parse_qsl(query) if name == "token"] + [
        value.strip() for scheme, _, value in headers if scheme.lower() == "bearer"
    ]


def _same(offered: str, token: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), token.encode(errors="replace"))
