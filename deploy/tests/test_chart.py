from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel, SecretStr

from shelfsight.app.services import Service
from shelfsight.core.settings import Settings

from .pods import containers_of, loaded
from .rendering import EVERYTHING, EXAMPLE, LEAST, Release, template

VARIANTS = {"least": [LEAST], "example": [EXAMPLE], "everything": [EXAMPLE, EVERYTHING]}
SECRET = "https://a-secret-of-any-kind.example"


@cache
def release(variant):
    return Release(*VARIANTS[variant])


def any_secret(_):
    return defaultdict(SECRET.encode, dict.fromkeys(["tls.crt", "tls.key", "ca.crt", "embedder.onnx"], b""))


def files_in(value):
    if isinstance(value, dict):
        return [path for name, inner in value.items() if name != "data_dir" for path in files_in(inner)]
    return [value] if isinstance(value, Path) else []


def secret_settings(model=Settings, path=()):
    for name, field in model.model_fields.items():
        kinds = {field.annotation, *get_args(field.annotation)}
        if SecretStr in kinds:
            yield (*path, name)
        for kind in kinds:
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from secret_settings(kind, (*path, name, "hook") if name == "webhooks" else (*path, name))


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_containers_command_and_settings_load_in_the_program(variant, tmp_path):
    commands = set()
    for component in release(variant).pods():
        for container in containers_of(release(variant), component, tmp_path, any_secret):
            if container.command[0] == "shelfsight":
                settings = loaded(container.command[1:], container.env)
                commands.add(tuple(container.command[1:3]))
                assert settings.access.require_tokens
                assert settings.data_dir.is_relative_to(tmp_path)
                assert all(path.exists() for path in files_in(settings.model_dump()))
                listens = {
                    "grpc": settings.listen,
                    "web": settings.web.listen,
                    "monitoring": settings.monitoring.listen,
                }
                for port in container.spec.get("ports", ()):
                    assert listens[port["name"]] == f"0.0.0.0:{port['containerPort']}"

    assert {*(("run", service) for service in Service), ("rebuild",), ("doctor",)} <= commands


def test_secrets_and_the_rest_of_their_sections_arrive_together(tmp_path):
    (container,) = containers_of(release("everything"), "query", tmp_path, any_secret)
    settings = loaded(container.command[1:], container.env)

    hook = settings.findings.webhooks["head-office"]
    assert (hook.company, hook.url.get_secret_value()) == ("007", SECRET)
    assert (settings.kafka.sasl.username, settings.kafka.sasl.password.get_secret_value()) == (
        "shelfsight-kafka",
        SECRET,
    )
    assert (settings.triton.gpu, settings.access.requests_per_minute) == (True, 1_000_000)
    assert {"shelves.example.com", "shop-shelfsight-query.retail.svc"} <= set(settings.web.hosts)


def test_no_secret_setting_can_be_put_in_the_config_map():
    values, paths = {}, list(secret_settings())
    for *sections, name in paths:
        section = values
        for one in sections:
            section = section.setdefault(one, {})
        section[name] = "redis://:hunter2@host"

    refusal = template(LEAST, {"settings": values}).stderr

    assert len(paths) >= 10
    for path in paths:
        assert f"'/settings/{'/'.join(path)}': value must be 'left out: name a Secret" in refusal
    assert "hunter2" not in refusal


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"image": ""}, "image"),
        ({"services": {"detect": {"replica": 3}}}, "replica"),
        ({"services": {"detector": {}}}, "detector"),
        ({"netwrokPolicy": {}}, "netwrokPolicy"),
        ({"settings": {"redis": {"url": None}}}, "redis"),
        ({"settings": {"access": {"require_tokens": False}}}, "require_tokens"),
        ({"secrets": {"monitoring.token": None}}, "monitoring.token"),
        ({"triton": {"enabled": True}}, "triton.image"),
        ({"triton": {"enabled": True, "image": "a"}, "secrets": {"triton.token": None}}, "triton.token"),
        ({"backup": {"enabled": True}}, "backup/args"),
        ({"defaults": {"autoscaling": {"enabled": True}}}, "prometheusUrl"),
    ],
)
def test_a_missing_or_misspelt_value_is_refused_by_name(values, named):
    assert named in template(LEAST, values).stderr


def test_a_services_own_false_and_zero_outrank_the_defaults_and_leak_to_no_other():
    services = {"embed": {"enabled": False}, "detect": {"replicas": 0}, "search": {"nodeSelector": {"pool": "big"}}}

    deployments = Release(LEAST, {"services": services}).all("Deployment")

    assert {name: one["spec"]["replicas"] for name, one in deployments.items()} == {
        service: 0 if service == "detect" else 2 for service in Service if service != "embed"
    }
    assert [name for name, one in deployments.items() if one["spec"]["template"]["spec"]["nodeSelector"]] == ["search"]


def test_every_container_is_read_only_and_bounded_and_only_triton_takes_a_gpu():
    pods = [pod["spec"] for pod in release("everything").pods().values()]
    containers = [one for pod in pods for one in pod.get("initContainers", []) + pod["containers"]]

    assert all(one["securityContext"]["readOnlyRootFilesystem"] for one in containers)
    assert all(one["resources"]["requests"]["cpu"] and one["resources"]["limits"]["memory"] for one in containers)
    assert [one["name"] for one in containers if "nvidia.com/gpu" in one["resources"]["limits"]] == ["triton"]


def test_selectors_pick_the_right_pods_and_the_policies_open_just_the_ports_that_are_served():
    chart, served, opened = release("example"), defaultdict(set), defaultdict(set)
    for service in chart.all("Service").values():
        for name in chart.selected(service["spec"]["selector"]):
            ports = {one["name"]: one["containerPort"] for one in chart.pods()[name]["spec"]["containers"][0]["ports"]}
            served[name] |= {ports[port["targetPort"]] for port in service["spec"]["ports"]}
    for policy in chart.all("NetworkPolicy").values():
        for name in chart.selected(policy["spec"]["podSelector"]["matchLabels"]):
            opened[name] |= {port["port"] for rule in policy["spec"]["ingress"] for port in rule["ports"]}
    budgets = chart.all("PodDisruptionBudget")

    assert served.keys() == budgets.keys() == {*Service, "triton"}
    assert opened == {name: served[name] | {9464, 8002} for name in chart.pods()}
    assert all(chart.selected(one["spec"]["selector"]["matchLabels"]) == {name} for name, one in budgets.items())


def test_autoscaling_owns_the_replicas_and_stops_at_the_partitions():
    chart = Release(EXAMPLE, {"settings": {"kafka": {"partitions": 6}}})

    scalers = {name: one["spec"] for name, one in chart.all("ScaledObject").items()}
    assert {name: (one["minReplicaCount"], one["maxReplicaCount"]) for name, one in scalers.items()} == dict.fromkeys(
        ["detect", "embed"], (2, 6)
    )
    assert "replicas" not in chart.named("Deployment", scalers["embed"]["scaleTargetRef"]["name"])["spec"]
