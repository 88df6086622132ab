import sys
from pathlib import Path

import yaml
from installation import Client

from servers.process import Process, eventually, free_port
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.settings import load_settings

SHELFSIGHT = Path(sys.executable).with_name("shelfsight")


class Cluster:
    """Services as separate processes, each started as an operator would: `shelfsight run NAME --config FILE`."""

    def __init__(self, folder, settings, stack):
        self.folder, self.config, self.settings, self.processes = folder, folder / "shelfsight.yaml", settings, {}
        self._stack = stack

    def system(self):
        self.config.write_text(yaml.safe_dump(self.settings))
        return System(load_settings(self.config))

    def start(self, replicas=1, services=tuple(Service), program=(SHELFSIGHT,)):
        system = self.system()
        for service in services:
            for replica in range(replicas):
                self.launch((service, replica), [service], program)
        for process in self.processes.values():
            process.wait_for(lambda process=process: is_running(process))
        ports = (self.processes.get((service, 0)) for service in (Service.QUERY, Service.INGEST))
        return Client(system, *(f"127.0.0.1:{process.port if process else free_port()}" for process in ports))

    def start_as_one(self, program=(SHELFSIGHT,)):
        system, process = self.system(), self.launch(("all",), program=program)
        process.wait_for(lambda: is_running(process))
        return Client(system, f"127.0.0.1:{process.port}")

    def launch(self, name, services=(), program=(SHELFSIGHT,)):
        """One process, of every service unless some are named."""
        port, log = free_port(), self.folder / f"{'-'.join(map(str, name))}.log"
        command, env = [*program, "run", *services, "--config", self.config], {"SHELFSIGHT_LISTEN": f"127.0.0.1:{port}"}
        self.processes[name] = self._stack.enter_context(Process(command, log, port=port, env=env))
        return self.processes[name]

    def wait(self, check):
        def alive_and():
            for name, process in self.processes.items():
                assert process.child.poll() is None, f"{name} ended:\n{process.output()[-3000:]}"
            return check()

        return eventually(alive_and, 600, self.last_words)

    def last_words(self):
        return "\n".join(f"{name}:\n{one.output()[-1500:]}" for name, one in self.processes.items())


def is_running(process):
    return "INFO running" in process.output()
