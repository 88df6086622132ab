import itertools
import os
import random
import resource
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools"
_PORTS = itertools.cycle(random.Random(os.getpid()).sample(range(20_000, 32_000), 12_000))


def free_port():
    """Below those that the kernel hands out, or a connection might take it while its server starts or restarts."""
    for port in _PORTS:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise AssertionError


def eventually(check, timeout_s=120, describe=None):
    """Returns the first true thing that `check` gives."""
    deadline = time.monotonic() + timeout_s
    while not (result := check()):
        assert time.monotonic() < deadline, describe() if describe else f"still not so after {timeout_s} s"
        time.sleep(0.05)
    return result


class Process:
    """A child in its own process group, which can be killed and started again."""

    def __init__(self, command, log, *, port=None, env=None):
        self.command, self.log, self.port, self.env = list(map(str, command)), log, port, env or {}
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self._began_at = log.tell()
            # Python ignores SIGXFSZ, and so will the child: under `full_disk` its writes fail, and it lives to see it.
            self.child = subprocess.Popen(
                self.command,
                stdout=log,
                stderr=log,
                env=os.environ | self.env,
                start_new_session=True,
                restore_signals=False,
            )

    def output(self):
        """Since it was last started."""
        return self.log.read_bytes()[self._began_at :].decode(errors="replace")

    def wait_for(self, check):
        def alive_and():
            assert self.child.poll() is None, f"{self.command[0]} ended:\n{self.output()[-3000:]}"
            return check()

        eventually(alive_and, describe=lambda: self.output()[-3000:])
        return self

    def ready(self):
        def listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        return self.wait_for(listening)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()

    @contextmanager
    def full_disk(self):
        """The kernel refuses each of this process's writes to a file, and no other's."""
        pid, limits = self.child.pid, resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        yield
        if self.child.poll() is None:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)

    def terminate(self):
        self.child.terminate()
        return self.child.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
