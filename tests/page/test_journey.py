"""A schema, a judge and a person. With COUNTERSIGN_URL set, this runs on that deployment."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from screen import card, choose, heading, press
from service import Service, asking, unique


@pytest.fixture
def deployment(request):
    if url := os.environ.get("COUNTERSIGN_URL"):
        return Service(url, os.environ["COUNTERSIGN_ADMIN_KEY"])
    return request.getfixturevalue("service")


@pytest.fixture
def model():
    """A stand-in chat endpoint that passes what it is shown, and keeps it in `prompts`."""

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            server.prompts.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            message = {"content": json.dumps({"pass": True, "reason": "the tone is right"})}
            body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.prompts = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_a_schema_a_judge_and_a_person_reach_a_verdict(deployment, model, visit):
    author, judge, person, task = map(unique, ["author", "judge", "person", "refund"])
    author_key = deployment.agent(author, role="worker")
    deployment.agent(
        judge, judge={"base_url": f"http://127.0.0.1:{model.server_port}/v1", "model": "stand-in"}
    )
    # As a worker it is offered no job that another test has left open.
    person_key = deployment.agent(person, role="worker")
    id = deployment.create(
        task,
        {"method": "schema", "schema": {"type": "object", "required": ["amount"]}},
        asking(judge),
        asking(person, criteria="Would you sign this?"),
        subject_id=author,
        work={"amount": 900, "reply": "Sorry about the teapot."},
        criteria="Be polite.",
    )

    page = visit(deployment, person_key)
    expect(heading(page, task)).to_be_visible()
    expect(card(page, "Work")).to_contain_text("Sorry about the teapot.")
    expect(card(page, "Criteria")).to_contain_text("Would you sign this?")
    assert "Sorry about the teapot." in model.prompts[0]
    assert deployment.read(id)["status"] == "pending"
    choose(page, "Pass")
    page.get_by_label("Reason").fill("I saw the photos")
    press(page, "Send")
    expect(heading(page, "All clear")).to_be_visible()

    verdict = deployment.verdict(id)
    assert verdict["outcome"] == "passed"
    assert {"subject_id": person, "reason": "I saw the photos"} in verdict["reasons"]

    page = visit(deployment, author_key, "verifications")
    page.get_by_role("link", name=task).click()
    expect(card(page, "Verdict")).to_contain_text("Passed")
    expect(card(page, "Stages").get_by_role("listitem")).to_contain_text(
        ["Schema", "the tone is right", "I saw the photos"]
    )
    expect(card(page, "History")).to_contain_text(f"{person} answered")
