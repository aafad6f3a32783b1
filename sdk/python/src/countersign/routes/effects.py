"""Effects that kept failing and were parked, for the operator."""

from countersign.drivers import listing, operation
from countersign.endpoint import Endpoint, Pages, Steps, path
from countersign.wire import ParkedEffect


class EffectRoutes(Endpoint):
    @listing
    def list_parked_effects(self) -> Pages[ParkedEffect]:
        """The parked effects, each with its last error."""
        return self._pages("/effects/parked")

    @operation
    def retry_parked_effects(self, effect_id: str | None = None) -> Steps[int]:
        """Try one parked effect again now, or all of them. Returns how many."""
        reply = yield from self._call("POST", "/effects/parked/retry", {"effect_id": effect_id})
        return int(reply["retried"])

    @operation
    def delete_parked_effect(self, effect_id: str) -> Steps[None]:
        """Give up a parked call to the outside."""
        return self._call("DELETE", path("/effects/parked/{}", effect_id))
