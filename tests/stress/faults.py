"""What goes wrong. Each fault is over when its method returns."""

import errno
import itertools
import resource
import shutil
from collections import Counter
from contextlib import contextmanager

from programs import wait_for


@contextmanager
def size_limit(program, size):
    """Fails every write beyond `size` in any of the program's files, its log too. It needs no root."""
    pid = program.process.pid
    resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))
    usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, usual[1]))
    yield
    if program.is_running():
        resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)


@contextmanager
def ballast(folder):
    """Takes all the space that is left on the folder's file system."""
    assert shutil.disk_usage(folder).total <= 2 << 30, "--small-disk must be a file system of 2 GiB at most"
    path = folder / "ballast"
    try:
        with path.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        yield
    finally:
        path.unlink()


class Faults:
    def __init__(self, random, caller, broker, mongod, small_disk):
        self.random, self.caller, self.small_disk = random, caller, small_disk
        self.server, self.broker, self.mongod = caller.server, broker, mongod
        self.struck = Counter()
        self.serial = itertools.count()

    def round(self):
        """Every kind of fault, in a seeded order."""
        faults = [self.kill_server] * 3 + [self.kill_broker, self.fill_disk]
        faults += [self.kill_mongod] if self.mongod else []
        self.random.shuffle(faults)
        return faults

    def strike(self, fault, carry_on):
        """`carry_on` waits until the traffic has got some writes through."""
        assert self.server.is_running(), "the server stopped by itself"
        fault(carry_on)
        self.struck[fault.__name__] += 1

    def kill_server(self, _):
        self.server.kill()
        self.server.start()

    def kill_broker(self, carry_on):
        self.broker.kill()
        carry_on()
        self.broker.start()

    def kill_mongod(self, _):
        self.mongod.kill()
        self.mongod.start()

    def fill_disk(self, _):
        # The first time, not even the log can grow. After that, a write may be cut off part way.
        size = self.random.randrange(1 << 20) if self.struck["fill_disk"] else 0
        writer = self.mongod or self.server
        with ballast(self.small_disk) if self.small_disk else size_limit(writer, size):
            wait_for("a full disk to refuse a write", self.refuses_a_write)
            if not self.mongod:
                reply = self.caller.attempt("GET", "/agents")
                assert reply is not None and reply.is_success, "a full disk must not stop reads"
        if self.mongod:
            # It aborts when it cannot write its journal.
            self.kill_mongod(None)

    def refuses_a_write(self):
        reply = self.caller.attempt("PUT", "/policies/filler", self.filler())
        assert reply is not None, "with the disk full, a write got no reply instead of a 503"
        assert reply.status_code in (200, 503), reply.text
        return reply.status_code == 503

    def filler(self):
        return {"plan": {"stages": [{"method": "job"}]}, "criteria": f"{next(self.serial):>30000}"}
