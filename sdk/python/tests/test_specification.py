"""Each Python example of the specification, as printed, with only its addresses changed.

The text is not in this repository: COUNTERSIGN_TEST_SPECS names its folder.
"""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
from servers import PATIENCE

SPECS = os.environ.get("COUNTERSIGN_TEST_SPECS")
pytestmark = pytest.mark.skipif(not SPECS, reason="COUNTERSIGN_TEST_SPECS is not set")

CREATE = ("from agent_sdk.verification import VerificationClient", 'print("Verification ID:", response)')
WAIT = ("from agent_sdk.verification import VerificationClient", "    break")
START = ("from agent_sdk.verification import AdhocVerification", "verifier.close()")
RECEIVE = ("from agent_sdk.verification import AdhocVerificationReceiver", "receiver.close()")
RESPOND = ("from agent_sdk.verification import AdhocVerificationResponsePusher", "responder.close()")
VOTE = (
    "from agent_sdk.verification import SocialTaskService",
    'print("Voting Result:", result.voting_result)',
)
LISTEN = ("import asyncio", "asyncio.run(listen_updates())")


def printed(first, last):
    lines = (Path(SPECS) / "verification-system.txt").read_text("utf-8").splitlines()
    end = lines.index(last)
    start = max(at for at, line in enumerate(lines[:end]) if line == first)
    return "\n".join(lines[start : end + 1])


@pytest.fixture
def start(open_server, broker):
    """Starts an example as a script of its own."""
    scripts = []

    def start(code):
        for port in (5000, 5001, 8765):
            code = code.replace(f"localhost:{port}/", f"127.0.0.1:{open_server.port}/")
            code = code.replace(f'localhost:{port}"', f'127.0.0.1:{open_server.port}"')
        code = code.replace("nats://localhost:4222", broker.url)
        assert "localhost" not in code
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        scripts.append(subprocess.Popen([sys.executable, "-u", "-c", code], env={}, text=True, **pipes))
        return scripts[-1]

    yield start
    for script in scripts:
        with script:
            script.kill()


def output_of(script):
    output, errors = script.communicate(timeout=PATIENCE)
    assert (script.returncode, errors) == (0, "")
    return output


def value_after(label, output):
    return ast.literal_eval(output.partition(label)[2].strip())


def test_the_star_import_gives_the_six_classes(start):
    names = "VerificationClient, TaskDBResponseWaiter, SocialTaskService, AdhocVerification"
    names += ", AdhocVerificationReceiver, AdhocVerificationResponsePusher"
    code = printed("To use the verification client, import it as:", "from agent_sdk.verification import *")
    assert output_of(start(f"{code.splitlines()[-1]}\nprint({names})")).count("<class") == 6


def test_creating_and_then_waiting(start):
    verification_id = output_of(start(printed(*CREATE))).removeprefix("Verification ID: ").strip()
    update = value_after("Received update:", output_of(start(printed(*WAIT))))
    assert (update["verification_id"], update["status"]) == (verification_id, "pending")


def test_the_websocket_listener(start, open_server):
    listener = start(printed(*LISTEN))
    assert listener.stdout.readline() == "Listening for updates...\n"
    assert open_server.operator.create_verification("task123", "user_abc") in listener.stdout.readline()


def test_the_social_task(start):
    result = value_after("Voting Result:", output_of(start(printed(*VOTE))))
    assert (result["outcome"], result["winners"]) == ("no_winner", [])


def test_nats_in_the_order_printed(start):
    output_of(start(printed(*START)))
    receiver = start(printed(*RECEIVE))
    output_of(start(printed(*RESPOND)))
    assert value_after("Received:", output_of(receiver))["event_data"] == {"verified": True}


def test_nats_with_the_response_pushed_first(start):
    output_of(start(printed(*RESPOND)))
    output_of(start(printed(*START)))
    assert value_after("Received:", output_of(start(printed(*RECEIVE))))["event_data"] == {"verified": True}
