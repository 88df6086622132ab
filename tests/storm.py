"""A cluster that is kept trading while things go wrong. As under Kubernetes, a service that ends is started again."""

import itertools
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import faulty_decoder
from servers.cluster import is_running
from servers.process import eventually
from trading import CAMERAS, Trader, reel

from shelfsight.app.services import Service
from shelfsight.core.errors import OutageError

_PATIENCE_S = 300
_EVENTS_BEFORE_A_FAULT = 6


class Storm:
    """Each fault is a context: it begins on the way in, and is put right on the way out."""

    def __init__(self, cluster, servers):
        self.cluster, self.servers, self.endings = cluster, servers, []
        client = cluster.start(program=(sys.executable, faulty_decoder.__file__, Service.INGEST))
        self.system, self.trader = client.system, Trader(client)
        self._sender, self._sending = ThreadPoolExecutor(1), []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.trader.stopping.set()
        self._sender.shutdown(cancel_futures=True)

    def weather(self, fault, rounds):
        """The fault meets events that are under way, and more arrive while it lasts and after it."""
        before, during = rounds // 2, rounds // 3
        self._send(self.trader.trade, before)
        with fault:
            self._send(self.trader.trade, during)
        self._send(self.trader.trade, rounds - before - during)
        self.wait(lambda: self._has_sent_all() and self.trader.backlog() <= 2)

    def wait(self, check):
        def supervised():
            for name, process in self.cluster.processes.items():
                if process.child.poll() is not None:
                    self.endings.append((name[0], process.child.returncode))
                    process.start()
            for sending in self._sending:
                if sending.done():
                    sending.result()
            with suppress(OutageError):
                return check()

        return eventually(supervised, _PATIENCE_S, self.cluster.last_words)

    def faults(self):
        for service in Service:
            yield f"kill -9 of {service}", self._killed(service)
        for name in ("Kafka", "Redis", "Triton", "S3"):
            yield f"a restart of {name}", self._restarted(self.servers[name], name)
        yield "the index unreachable", self._restarted(self.servers["link"], "Qdrant")
        yield "a replica joins", self._joining()
        yield "it freezes past its session, and wakes", self._frozen()
        yield "it leaves", self._leaving()
        for name in ("S3", "Redis", "Kafka"):
            yield f"a full disk under {name}", self._full_disk(name)
        yield "a frame that crashes its worker", self._lethal_frame()

    @contextmanager
    def _killed(self, service):
        self._until_busy(service)
        self.cluster.processes[service, 0].kill()
        yield
        self.cluster.processes[service, 0].start()

    @contextmanager
    def _restarted(self, server, name):
        self._until_busy(Service.QUERY if name in ("S3", "Redis") else Service.SEARCH)
        complaints = self._complaints(name)
        server.kill()
        yield
        self.wait(lambda: self._complaints(name) > complaints)
        server.start()
        server.ready()

    @contextmanager
    def _full_disk(self, name):
        """Redis and Kafka end rather than go on without their logs."""
        server = self.servers[name]
        self._until_busy(Service.QUERY)
        refusals = self.trader.refusals
        with server.full_disk():
            yield
            self.wait(lambda: self.trader.refusals > refusals + 5 if name == "S3" else server.child.poll() is not None)
        if server.child.poll() is not None:
            server.start()
            server.ready()

    @contextmanager
    def _joining(self):
        replica = self.cluster.launch(("replica",))
        yield
        self.wait(lambda: is_running(replica))

    @contextmanager
    def _frozen(self):
        """It wakes with events in hand that others have finished meanwhile."""
        replica = self.cluster.processes["replica",].child
        self._until_busy(Service.TRACKING)
        replica.send_signal(signal.SIGSTOP)
        yield
        self.wait(lambda: self._has_sent_all() and not self.trader.backlog())
        replica.send_signal(signal.SIGCONT)

    @contextmanager
    def _leaving(self):
        self._until_busy(Service.EMBED)
        replica = self.cluster.processes.pop(("replica",))
        replica.child.terminate()
        yield
        replica.child.wait(_PATIENCE_S)

    @contextmanager
    def _lethal_frame(self):
        self._send(
            lambda: self.trader.upload(CAMERAS[0], reel()[0][0], self.trader.rounds - 0.5, faulty_decoder.LETHAL)
        )
        yield
        self.wait(self.system.library.dead_letters.all)

    def _until_busy(self, service):
        """Until it has an event in hand, and has just handled others whose offsets are unlikely to be committed yet.

        A quick stage may get through them all unseen.
        """
        deadline, seen = time.monotonic() + _PATIENCE_S, set()
        for checks in itertools.count(1):
            seen.update(self.system.state.keys(f"under-way/{service}"))
            is_too_late = checks % 50 == 0 and self._has_sent_all() and self.trader.backlog() <= 1
            if len(seen) >= _EVENTS_BEFORE_A_FAULT or is_too_late or time.monotonic() > deadline:
                return
            time.sleep(0.002)

    def _complaints(self, server):
        """Faust's own complaints name a broker by its port."""
        word = str(self.servers[server].port) if server == "Kafka" else server
        return sum(process.log.read_text().count(word) for process in self.cluster.processes.values())

    def _send(self, work, *arguments):
        self._sending.append(self._sender.submit(work, *arguments))

    def _has_sent_all(self):
        return all(sending.done() for sending in self._sending)
