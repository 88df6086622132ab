"""The rendered release at work: its own commands, settings and probes, on real servers, scraped by Prometheus."""

import json
import re
from contextlib import ExitStack
from operator import itemgetter

import httpx
import onnx
import pytest
import trustme
from servers import launch
from servers.fixtures import new_bucket
from servers.process import eventually

from shelfsight.app.services import Service
from shelfsight.core.models import SHIPPED_DETECTOR
from shelfsight.core.names import digest

from .node import Node
from .rendering import LEAST, Release
from .shop import CAMERAS, VARIABLES, Shop


def values_for(kafka, redis, qdrant, s3):
    return {
        "tlsSecret": "tls",
        "triton": {"enabled": True, "image": "triton:test", "tlsSecret": "tls"},
        "backup": {"enabled": True, "args": [f"s3://{s3.bucket}/backup"]},
        "services": {"detect": {"autoscaling": {"enabled": True}}},
        "monitoring": {"serviceMonitor": True, "alerts": True, "prometheusUrl": "http://prometheus:9090"},
        "secrets": {f"s3.{key}": {"name": "s3", "key": key} for key in launch.S3_KEYS},
        "settings": {
            "kafka": {"servers": kafka.settings.servers, "partitions": 2, "replication_factor": 1},
            "redis": {"url": redis.url},
            "qdrant": {"url": f"http://127.0.0.1:{qdrant.port}"},
            "s3": {"bucket": s3.bucket, "prefix": "live", "endpoint": s3.endpoint},
            "monitoring": {"survey_s": 3},
        },
    }


@pytest.fixture(scope="module")
def shop(tmp_path_factory, kafka, redis, minio):
    authority, folder = trustme.CA(), tmp_path_factory.mktemp("node")
    pair = authority.issue_cert("127.0.0.1")
    secrets = {
        "shelfsight": {"metrics-token": b"m" * 32, "triton-token": b"t" * 32},
        "s3": {key: value.encode() for key, value in launch.S3_KEYS.items()},
        "tls": {
            "ca.crt": authority.cert_pem.bytes(),
            "tls.crt": pair.cert_chain_pems[0].bytes(),
            "tls.key": pair.private_key_pem.bytes(),
        },
    }
    with ExitStack() as stack:
        qdrant = stack.enter_context(launch.local_qdrant(folder))
        values = values_for(kafka, redis, qdrant, new_bucket(minio, "release").settings)
        shop = Shop(Node(Release(LEAST, values), secrets, folder, stack), secrets, values)
        shop.expect("sum(shelfsight_stage_running)", 8)
        shop.unchanged = shop.label(CAMERAS[0])
        for _ in range(3):
            shop.trade()
        yield shop


def test_every_dashboard_query_returns_data(shop):
    panels = [panel for board in shop.dashboards() for panel in board["panels"]]
    queries = [(target["expr"], target["range"]) for panel in panels for target in panel["targets"]]

    def empty():
        return [expression for expression, ranged in queries if not shop.numbers(expression, ranged=ranged)]

    eventually(lambda: not empty(), describe=empty)
    assert len(queries) >= len(panels) > 30


def test_every_dashboard_variable_has_choices(shop):
    choices = {}
    for variable in (
        one for board in shop.dashboards() for one in board["templating"]["list"] if one["type"] == "query"
    ):
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        series = series.replace("$job", VARIABLES["$job"]).replace("$company", "acme")
        choices[label] = shop.prometheus.get(f"/api/v1/label/{label}/values", params={"match[]": series}).json()["data"]

    assert choices == {"job": ["retail/shop"], "company": ["acme"], "store": ["leeds", "york"]}


def test_every_series_that_an_alert_reads_exists(shop):
    selectors = set(re.findall(r"shelfsight_\w+\{.*?\}", " ".join(rule["expr"] for rule in shop.node.release.alerts())))

    eventually(
        lambda: all(map(shop.numbers, selectors)), describe=lambda: [one for one in selectors if not shop.numbers(one)]
    )
    assert len(selectors) > 15


def test_what_two_replicas_of_query_both_report_counts_once(shop):
    shop.expect('count(shelfsight_cameras{health="ok"} == 1)', 2 * len(CAMERAS))
    doubts = [
        one for shelf in shop.shelves() for one in shelf.places if not (one.product_id and one.confidence >= 0.95)
    ]

    assert doubts
    shop.expect(shop.figure("Review backlog"), sum(not one.hidden for one in doubts))
    shop.expect(shop.figure("Pre-labels unchanged"), pytest.approx(shop.unchanged))


def test_the_logs_follow_a_frame_across_the_pods_and_hold_no_secret(shop):
    logs = "".join(process.output() for pod in shop.node.pods[1:] for process in pod.processes)

    lines = [line for line in map(json.loads, logs.splitlines()) if line.get("frame") == shop.frames[0]]

    assert list(dict.fromkeys(line["stage"] for line in sorted(lines, key=itemgetter("time")))) == list(Service)
    assert not any(secret.decode() in logs for name in ("shelfsight", "s3") for secret in shop.secrets[name].values())


def test_triton_answers_nothing_but_its_probes_without_the_token(shop):
    address = f"http://{shop.triton.address('http')}"

    assert httpx.post(f"{address}/v2/repository/index").status_code == 403
    assert "triton" in httpx.get(f"{address}/v2", headers={"token": "t" * 32}).text
    assert all(pod.passes(probe) for pod in shop.node.pods for probe in ("startupProbe", "livenessProbe"))


def test_helm_test_and_the_backup_job_succeed(shop):
    assert "Triton" in shop.node.run("doctor").stdout
    assert "Wrote the snapshot" in shop.node.run("backup").stderr


def test_lag_builds_up_while_detect_is_down_and_it_comes_back_on_a_new_model_with_no_manual_step(shop):
    lag = shop.node.release.all("ScaledObject")["detect"]["spec"]["triggers"][0]["metadata"]["query"]
    shop.expect(lag, 0)
    shop.pods["detect"].stop()
    for _ in range(3):
        shop.upload(CAMERAS[0])
    shop.expect(lag, 3)
    shop.expect('ALERTS{alertname="ShelfsightStageDown", stage="detect"}', 1)

    detector = onnx.load(SHIPPED_DETECTOR)
    detector.doc_string = "Another file, and so another model"
    shop.secrets["models"] = {"detector.onnx": detector.SerializeToString()}
    files = {"models": {"persistentVolumeClaim": {"claimName": "models"}}}
    upgrade = {"files": files, "settings": {"models": {"detector": "/files/models/detector.onnx"}}}
    shop.node.release = Release(LEAST, shop.values, upgrade)
    shop.node.start("detect").ready()

    shop.trade()
    shop.expect(lag, 0)
    shop.expect("max(shelfsight_dead_letters)", 0)
    _, follower = shop.triton.processes
    follower.wait_for(lambda: digest(detector.SerializeToString()) in follower.output())
    assert follower.terminate() == 0
