"""The programs of a test, each on loopback, which it can kill and start again on the same files."""

import os
import random
import re
import socket
import subprocess
import time

import pytest
from pymongo import MongoClient

ADMIN_KEY = "key-of-the-operator-in-a-test"
PATIENCE_SECONDS = 180


def wait_for(what, condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return found


def installed(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} does not name the program")


def lasting_port():
    """A free port below those that the system hands out, so that nobody takes it during a restart."""
    while True:
        try:
            with socket.create_server(("127.0.0.1", random.SystemRandom().randrange(20000, 32000))) as probe:
                return probe.getsockname()[1]
        except OSError:
            continue


class Program:
    def __init__(self, command, ready, log, variables=None):
        self.command, self.ready, self.log = [str(part) for part in command], ready, log
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("COUNTERSIGN_")}
        self.variables = inherited | (variables or {})

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log.open("ab") as log:
            start = log.tell()
            # Python ignores SIGXFSZ. So then does the child, whose writes past a size limit fail instead.
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=self.variables, restore_signals=False
            )

        def greeting():
            printed = self.log.read_bytes()[start:].decode(errors="replace")
            assert self.is_running(), f"{self.command[0]} did not start:\n{printed[-2000:]}"
            return re.search(self.ready, printed)

        return wait_for(f"{self.command[0]} to start", greeting)

    def is_running(self):
        return self.process.poll() is None

    def kill(self):
        self.process.kill()
        self.process.wait()


class Server(Program):
    """`url` is None while it is down, and has a new port after each start."""

    def __init__(self, store, log, *flags):
        program = installed("COUNTERSIGN_TEST_BIN")
        command = [program, "serve", "--listen", "127.0.0.1:0", "--store", store, *flags]
        super().__init__(command, r"listening +(http://\S+)\n", log, {"COUNTERSIGN_ADMIN_KEY": ADMIN_KEY})
        self.url = None

    def start(self):
        self.url = super().start()[1]

    def kill(self):
        self.url = None
        super().kill()

    def panics(self):
        return [line for line in self.log.read_text(errors="replace").splitlines() if "panicked" in line]


class Broker(Program):
    def __init__(self, folder):
        port = lasting_port()
        command = [installed("COUNTERSIGN_TEST_NATS_SERVER"), "--addr", "127.0.0.1", "--port", port]
        command += ["--jetstream", "--store_dir", folder / "broker"]
        super().__init__(command, "Server is ready", folder / "broker.log")
        self.url = f"nats://127.0.0.1:{port}"


class Mongod(Program):
    def __init__(self, folder, log):
        port = lasting_port()
        command = [installed("COUNTERSIGN_TEST_MONGOD"), "--bind_ip", "127.0.0.1", "--port", port]
        command += ["--replSet", "rs0", "--nounixsocket", "--dbpath", folder, "--wiredTigerCacheSizeGB", 0.25]
        command += ["--slowms", 10000]
        super().__init__(command, "Waiting for connections", log)
        self.host = f"127.0.0.1:{port}"
        self.url = f"mongodb://{self.host}/countersign?replicaSet=rs0"
        self.is_initiated = False

    def start(self):
        super().start()
        with MongoClient(self.host, directConnection=True) as client:
            if not self.is_initiated:
                members = [{"_id": 0, "host": self.host}]
                client.admin.command("replSetInitiate", {"_id": "rs0", "members": members})
                self.is_initiated = True
            wait_for("a primary", lambda: client.admin.command("hello")["isWritablePrimary"])
