"""Makes a fresh mongod a replica set of one. conda-forge's package has no shell to do it with."""

import socket
import sys
import time

from pymongo import MongoClient

PATIENCE_SECONDS = 60


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def initiate(port: int) -> None:
    host = f"127.0.0.1:{port}"
    admin = MongoClient(host, directConnection=True, serverSelectionTimeoutMS=PATIENCE_SECONDS * 1000).admin
    admin.command("replSetInitiate", {"_id": "rs0", "members": [{"_id": 0, "host": host}]})
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not admin.command("hello")["isWritablePrimary"]:
        if time.monotonic() > deadline:
            sys.exit(f"mongod at {host} did not become the primary")
        time.sleep(0.1)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["free-port"]:
            print(free_port())
        case ["initiate", port]:
            initiate(int(port))
        case _:
            sys.exit("usage: replica_set.py free-port | initiate PORT")
