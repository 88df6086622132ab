"""The chart on a real kube-apiserver. There is no node, so no pod starts."""

import json
import subprocess
from contextlib import ExitStack

import pytest
import trustme
import yaml
from servers.process import TOOLS, Process, free_port

from .crds import DEFINITIONS
from .rendering import CHART, EVERYTHING, EXAMPLE, HELM, LEAST, Release, merged

BIN = TOOLS / "kubernetes/bin"
KINDS = "deployments,services,configmaps,cronjobs,ingresses,networkpolicies,pdb,serviceaccounts"
KINDS += ",servicemonitors,prometheusrules,scaledobjects"


def flags(**options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


class Kubernetes:
    def __init__(self, folder, stack):
        authority, port, self._folder = trustme.CA(), free_port(), folder
        authority.cert_pem.write_to_path(folder / "ca.pem")
        authority.private_key_pem.write_to_path(signer := folder / "signer.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pair := folder / "server.pem")
        (folder / "tokens").write_text("operator-token,operator,1,system:masters\n")
        store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        etcd = flags(
            data_dir=folder / "etcd", listen_client_urls=store, advertise_client_urls=store, listen_peer_urls=peers
        )
        stack.enter_context(Process([BIN / "etcd", *etcd], folder / "etcd.log"))
        options = flags(
            etcd_servers=store,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            secure_port=port,
            endpoint_reconciler_type="none",
            service_cluster_ip_range="10.0.0.0/24",
            tls_cert_file=pair,
            tls_private_key_file=pair,
            token_auth_file=folder / "tokens",
            service_account_issuer="shelfsight-test",
            service_account_key_file=signer,
            service_account_signing_key_file=signer,
        )
        server = stack.enter_context(Process([BIN / "kube-apiserver", *options], folder / "log", port=port))
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(folder / "ca.pem")}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": "operator-token"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "retail"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(yaml.safe_dump(config))
        server.ready().wait_for(lambda: not self.attempt(BIN / "kubectl", "get", "--raw", "/readyz").returncode)

    def attempt(self, *command, documents=()):
        env = {"KUBECONFIG": str(self._folder / "kubeconfig"), "HOME": str(self._folder)}
        return subprocess.run(command, input=yaml.safe_dump_all(documents), env=env, capture_output=True, text=True)

    def run(self, *command, documents=()):
        done = self.attempt(*command, documents=documents)
        assert not done.returncode, done.stderr
        assert "Warning" not in done.stderr
        return done.stdout

    def kubectl(self, *arguments, documents=()):
        return self.run(BIN / "kubectl", *arguments, documents=documents)

    def held(self):
        items = json.loads(self.kubectl("get", KINDS, "-l", "app.kubernetes.io/instance=shop", "-o", "json"))["items"]
        return {(one["kind"], one["metadata"]["name"].removeprefix("shop-shelfsight-")): one for one in items}


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    with ExitStack() as stack:
        cluster = Kubernetes(tmp_path_factory.mktemp("kubernetes"), stack)
        strict = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "retail", "labels": strict}}
        cluster.kubectl("create", "-f", "-", documents=[namespace, *DEFINITIONS])
        cluster.kubectl("wait", "--for=condition=Established", "--timeout=120s", "crd", "--all")
        yield cluster


def install(kubernetes, *layers, release="shop"):
    kubernetes.run(HELM, "upgrade", "--install", release, CHART, "--values", "-", documents=[merged(*layers)])
    return kubernetes.held()


def revisions(held):
    return {name: one["spec"]["template"] for (kind, name), one in held.items() if kind == "Deployment"}


def test_it_installs_upgrades_rolls_back_and_leaves_nothing(kubernetes):
    least = install(kubernetes, LEAST)
    full = install(kubernetes, EXAMPLE, EVERYTHING)
    again = install(kubernetes, EXAMPLE, EVERYTHING)
    retuned = install(kubernetes, EXAMPLE, EVERYTHING, {"settings": {"models": {"detector": "/files/models/new.onnx"}}})
    kubernetes.run(HELM, "rollback", "shop", "1")
    restored = kubernetes.held()
    kubernetes.run(HELM, "uninstall", "shop")

    assert len(revisions(least)) == 7
    added = {kind for kind, _ in full} - {kind for kind, _ in least}
    assert added == {"Ingress", "ServiceMonitor", "PrometheusRule", "ScaledObject"}
    assert revisions(again) == revisions(full)
    assert all(pod != revisions(full)[name] for name, pod in revisions(retuned).items())
    assert (restored.keys(), revisions(restored)) == (least.keys(), revisions(least))
    assert not kubernetes.held()


def test_every_field_is_known_and_every_pod_is_admitted_as_restricted(kubernetes):
    release = Release(EXAMPLE, EVERYTHING)
    kubernetes.kubectl("create", "-f", "-", documents=release.all("ServiceAccount").values())
    rest = [one for one in release.manifests if one["kind"] not in ("ServiceAccount", "Pod")]
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": pod["spec"]}
        for name, pod in release.pods().items()
    ]
    trial = ["create", "--dry-run=server", "--validate=strict", "-f", "-"]

    created = kubernetes.kubectl(*trial, documents=rest + pods)
    del pods[0]["spec"]["securityContext"]
    refused = kubernetes.attempt(BIN / "kubectl", *trial, documents=pods[:1])
    kubernetes.kubectl("delete", "-f", "-", documents=release.all("ServiceAccount").values())

    assert len(created.splitlines()) == len(rest) + 11
    assert "violates PodSecurity" in refused.stderr


def test_the_longest_release_name_fits(kubernetes):
    install(kubernetes, EXAMPLE, release="a" * 53)

    assert "rebuild" in kubernetes.kubectl("get", "cronjobs", "-l", f"app.kubernetes.io/instance={'a' * 53}")
