"""The routes about the service itself."""

from typing import Any

from countersign.drivers import operation
from countersign.endpoint import Endpoint, Steps
from countersign.wire import Info


class ServiceRoutes(Endpoint):
    @operation
    def health(self) -> Steps[dict[str, str]]:
        """Raises unless the service can reach its store."""
        return self._call("GET", "/health")

    @operation
    def info(self) -> Steps[Info]:
        """The version, the WebSocket's URL, the limits, and who is calling."""
        return self._call("GET", "/info")

    @operation
    def openapi(self) -> Steps[dict[str, Any]]:
        """The server's OpenAPI document."""
        return self._call("GET", "/openapi.json")
