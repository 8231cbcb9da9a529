"""A WebSocket server that speaks vosk-server's protocol. It needs the ``server`` extra."""

from .access import Access
from .limits import Limits
from .server import Server

__all__ = ["Access", "Limits", "Server"]
