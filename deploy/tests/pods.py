"""Does a kubelet's part by hand: a pod's volumes become folders, and its containers become commands."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

from typer.main import get_command

from shelfsight.app.cli import app
from shelfsight.core.settings import load_settings


@dataclass
class Container:
    spec: dict
    command: list[str]
    env: dict[str, str]


def containers_of(release, component, folder, secret, rewrite=lambda text: text):
    """In order, the init containers first. `secret(name)` gives the files of a Secret or a claim.

    `rewrite` is applied to commands and settings, after mount paths have been turned into real ones.
    """
    pod, root = release.pods()[component]["spec"], Path(mkdtemp(prefix=f"{component}-", dir=folder))
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    for spec in [*pod.get("initContainers", ()), *pod["containers"]]:
        mounts = {mount["mountPath"]: root / mount["name"] for mount in spec["volumeMounts"]}

        def local(text, mounts=mounts):
            paths = rf"(?<![^\s=])({'|'.join(mounts)})(?![^\s/])"
            return rewrite(re.sub(paths, lambda found: str(mounts[found[0]]), text))

        for path in mounts.values():
            path.mkdir(exist_ok=True)
            for name, content in _files_in(volumes[path.name], release, secret, local).items():
                (path / name).write_bytes(content)
        env = {one["name"]: local(one["value"]) if "value" in one else _referred(one, secret) for one in spec["env"]}
        command = [re.sub(r"\$\((\w+)\)", lambda name, env=env: env[name[1]], local(one)) for one in spec["command"]]
        yield Container(spec, command, env)


def loaded(arguments, env):
    """Parses the command line and reads the settings as the program would, without running the command."""
    get_command(app).commands[arguments[0]].make_context(arguments[0], arguments[1:])
    with patch.dict(os.environ, env, clear=True):
        return load_settings()


def _files_in(volume, release, secret, local):
    match volume:
        case {"configMap": {"name": name}}:
            return {key: local(text).encode() for key, text in release.named("ConfigMap", name)["data"].items()}
        case {"secret": {"secretName": name, "items": items}}:
            return {item["path"]: secret(name)[item["key"]] for item in items}
        case {"secret": {"secretName": name}} | {"persistentVolumeClaim": {"claimName": name}}:
            return secret(name)
    assert "emptyDir" in volume
    return {}


def _referred(variable, secret):
    source = variable["valueFrom"]["secretKeyRef"]
    return secret(source["name"])[source["key"]].decode()
