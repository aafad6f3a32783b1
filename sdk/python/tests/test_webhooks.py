"""The server's webhooks, read by the reference library of Standard Webhooks."""

import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from plans import PASS, asking
from servers import PATIENCE, WEBHOOK_SECRET
from standardwebhooks import Webhook, WebhookVerificationError


@pytest.fixture
def hook():
    """A receiver that fails its first call. `calls` has each call's body and headers."""
    statuses = iter([500])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(next(statuses, 204))
            self.end_headers()
            receiver.calls.put((body, dict(self.headers)))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as receiver:
        receiver.calls, receiver.url = queue.Queue(), f"http://127.0.0.1:{receiver.server_port}/hook"
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        yield receiver
        receiver.shutdown()


def test_each_attempt_verifies_and_an_altered_one_does_not(server, hook):
    client = server.operator
    client.put_agent("ann", webhook={"url": hook.url, "secret": WEBHOOK_SECRET})
    made = client.create_verification(work="tâche 😀", plan=asking("ann"))
    refused, repeated = (hook.calls.get(timeout=PATIENCE) for _ in range(2))
    assert refused[1]["webhook-id"] == repeated[1]["webhook-id"]
    for call in (refused, repeated):
        event = Webhook(WEBHOOK_SECRET).verify(*call)
        assert (event["event_type"], event["event_data"]["work"]) == ("seat", "tâche 😀")

    client.submit_result(made, "ann", result_data=PASS)
    body, headers = hook.calls.get(timeout=PATIENCE)
    event = Webhook(WEBHOOK_SECRET).verify(body, headers)
    assert (event["event_type"], event["event_data"]["status"]) == ("verdict", "passed")
    with pytest.raises(WebhookVerificationError):
        Webhook(WEBHOOK_SECRET).verify(body.replace(b"passed", b"failed"), headers)
