"""Runs ministack on loopback, with IAM enforced."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from tools import TARGET, installed

HOST = "127.0.0.1"
START_SECONDS = 120

# By default it binds every interface, opens more ports, and removes Docker containers.
SETTINGS = {
    "AUTH": "true",
    "BIND_HOST": HOST,
    "MINISTACK_HOST": HOST,
    "LAMBDA_EXECUTOR": "local",
    "SFTP_ENABLED": "0",
    "IOT_MTLS_ENABLED": "0",
    "DOCKER_HOST": "unix:///nonexistent.sock",
    "LOG_LEVEL": "WARNING",
    # It polls each idle function, so those that a burst leaves behind would slow everything.
    "LAMBDA_WARM_TTL_SECONDS": "5",
}


def free_port(wanted: int) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, wanted))
        except OSError as error:
            sys.exit(f"port {wanted}: {error.strerror}; choose another with --port")
        return int(probe.getsockname()[1])


def aim_at(address: str) -> None:
    """Points this process and its children at the emulator, and away from any real account."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "COUNTERSIGN_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://{address}",
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_REGION="us-east-1",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        NO_PROXY=HOST,
        SAM_CLI_POLL_DELAY="0.5",
    )


def wait_until_listening(process: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection((HOST, port)):
            return
        time.sleep(0.1)
    sys.exit(f"the emulator did not start; see {log}")


def stop(process: subprocess.Popen[bytes]) -> None:
    """Stops the emulator and the functions that it started, which share its process group."""
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(timeout=5)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def running(port: int, scratch: Path) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """Gives the emulator's process and address."""
    program = installed("emulator") / "ministack"
    port = free_port(port)
    aim_at(f"{HOST}:{port}")
    log = TARGET / f"emulator-{port}.log"
    settings = {**os.environ, **SETTINGS, "GATEWAY_PORT": str(port), "TMPDIR": str(scratch)}
    with log.open("wb") as output:
        process = subprocess.Popen(
            [program], env=settings, cwd=scratch, stdout=output, stderr=output, start_new_session=True
        )
    try:
        wait_until_listening(process, port, log)
        yield process, f"{HOST}:{port}"
    finally:
        stop(process)
