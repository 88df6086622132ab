"""The services on Kafka, Redis, Triton, MinIO and Qdrant, held to what one process makes of the same frames."""

import asyncio
import json
from contextlib import suppress

import grpc
import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.admin import AIOKafkaAdminClient
from scenes import Scene, families, jpeg

from shelfsight.core.ports import Kind, Message
from shelfsight.core.topics import Topic
from shelfsight.query.days import read_day
from shelfsight.simulator.showcase import render_showcase
from shelfsight.v1.events_pb2 import DeadLetter

pytestmark = pytest.mark.cluster

CAMERAS = [f"default/{store}/{name}" for store in ("leeds", "york") for name in "ab"]


class Trading:
    """Gives one store's frames and labels to several installations."""

    def __init__(self, wait, *clients):
        self._wait, self._clients = wait, clients
        self._scenes = {camera: Scene(seed) for seed, camera in enumerate(CAMERAS, 1)}
        self.latest, self._hour = {}, 0

    def open_and_label(self):
        """In steps, as the order in which cameras' labels reach the shared index is not otherwise fixed."""
        products = sum(map(len, families()))
        for client in self._clients:
            client.stock_catalog()
            index = client.system.index(client.library.models.bundles().active.embedder)
            self._wait(lambda index=index: len(index.newest("default", Kind.MEAN, 99).product_ids) == products)
        self.trade()
        self.settle()
        for camera in CAMERAS[:2]:
            for client in self._clients:
                client.label(self.latest[camera], self._scenes[camera].labels(), camera)
                self._wait(lambda c=client, camera=camera: all(place.label_id for place in c.shelf(camera).places))

    def trade(self, hours=1):
        for _ in range(hours):
            self._hour += 1
            for camera, scene in self._scenes.items():
                scene.bay.change_flavour([scene.bay.slots[self._hour % len(scene.bay.slots)]])
                self.send(camera, scene.photo(person_at=150 if self._hour % 5 == 3 else None))

    def send(self, camera, photo):
        (self.latest[camera],) = {client.upload(photo, self._hour / 4, camera) for client in self._clients}

    def has_arrived(self, client):
        with suppress(grpc.RpcError):
            return all(client.shelf(camera).frame_id == frame_id for camera, frame_id in self.latest.items())
        return False

    def settle(self):
        for client in self._clients:
            self._wait(lambda client=client: self.has_arrived(client))

    def check_agreement(self):
        self.settle()
        expected, cluster = self._clients
        self._wait(lambda: len(cluster.changes()) >= len(expected.changes()))
        for camera in self.latest:
            assert essentials(cluster.shelf(camera)) == essentials(expected.shelf(camera))
            assert cluster.history(camera) == expected.history(camera)
            assert changes_of(cluster, camera) == changes_of(expected, camera)
        assert frames_in_history(cluster) == frames_in_history(expected)


def essentials(state):
    """The two runtimes may differ in a confidence's last digit."""
    for place in state.places:
        place.confidence = 0
    return state


def changes_of(client, camera):
    return [change for change in client.changes() if change.shelf == camera]


def frames_in_history(client):
    blobs = client.system.blobs
    return {key: read_day(blobs.get(key).value) for key in blobs.keys("history/intervals")}


def ask_kafka(cluster, question):
    async def ask():
        admin = AIOKafkaAdminClient(bootstrap_servers=cluster.settings["kafka"]["servers"])
        await admin.start()
        try:
            return await question(admin)
        finally:
            await admin.close()

    return asyncio.run(ask())


def test_two_replicas_of_each_stage_agree_with_one_process_even_on_2000_products(cluster, live):
    client = cluster.start(replicas=2)
    trading = Trading(cluster.wait, live, client)
    for topic in (
        Topic.ARRIVED,
        Topic.INGESTED,
        Topic.DETECTED,
        Topic.EMBEDDED,
        Topic.SEARCHED,
        Topic.FUSED,
        Topic.TRACKED,
    ):
        group = f"{cluster.settings['namespace']}.{topic}"
        (described,) = ask_kafka(cluster, lambda admin, group=group: admin.describe_consumer_groups([group]))
        assert len(described.groups[0][5]) == 2, f"{topic} has not two consumers"

    trading.open_and_label()
    trading.trade(hours=4)
    crowded = render_showcase(5, (3840, 2160), facings=2000).shelf.pixels
    trading.send("default/hull/wall", jpeg(crowded))

    trading.check_agreement()
    assert len(client.shelf("hull/wall").places) >= 2000
    assert client.system.blobs.keys("parcels")
    assert not client.library.dead_letters.all()
    assert [process.terminate() for process in cluster.processes.values()] == [0] * 14


def test_an_undecodable_event_is_set_aside_and_its_camera_carries_on(cluster, shelfsight):
    client = cluster.start_as_one()
    trading, bus = Trading(cluster.wait, client), client.system.bus
    bus.start({}, print)
    bus.send(Message(Topic.DETECTED, CAMERAS[0], b"\xff not protobuf")).result()
    bus.stop()

    trading.trade()
    trading.settle()

    async def first_dead_letter():
        topic, servers = f"{cluster.settings['namespace']}.dead-letters", cluster.settings["kafka"]["servers"]
        async with AIOKafkaConsumer(topic, bootstrap_servers=servers, auto_offset_reset="earliest") as consumer:
            return DeadLetter.FromString((await asyncio.wait_for(consumer.getone(), 30)).value)

    listed = json.loads(shelfsight("dead-letters", "list", "--json", "--config", cluster.config).stdout)
    assert (listed["stage"], listed["key"]) == ("embed", CAMERAS[0])
    assert asyncio.run(first_dead_letter()).id == listed["id"]


def test_a_rebuild_restores_a_lost_index_and_state_while_the_services_run(cluster, shelfsight):
    client = cluster.start_as_one()
    trading = Trading(cluster.wait, client)
    trading.open_and_label()
    trading.trade()
    trading.settle()
    names = {camera: [(one.product_id, one.label_id) for one in client.shelf(camera).places] for camera in CAMERAS}
    changes, system = client.changes(), client.system
    for folder in ("views", "spaces", "label-history", "tracks", "shelves"):
        for key in system.state.keys(folder):
            system.state.delete(key)
    system.index(client.library.models.bundles().active.embedder).drop()

    assert shelfsight("rebuild", "--config", cluster.config).exit_code == 0
    trading.settle()

    assert {
        camera: [(one.product_id, one.label_id) for one in client.shelf(camera).places] for camera in CAMERAS
    } == names
    assert client.changes() == changes
