"""Which checks the settings call for. Clients are imported here, so that no deadline is spent on that."""

from collections.abc import Iterator
from itertools import chain

from shelfsight.app.doctor import exposure, storage
from shelfsight.app.doctor.models import ModelChecks
from shelfsight.app.doctor.rounds import Check
from shelfsight.app.system import System

_STORAGE = "Storage"


def checks_for(system: System) -> Iterator[Check]:
    settings, models = system.settings, ModelChecks(system)
    yield Check("Access", lambda: exposure.check_exposure(settings), "Correct access.tls.")
    yield Check("Models", models.files, "Correct the settings under models.")
    yield from _server_checks(system)
    if settings.ingest.folder or settings.ingest.s3:
        yield Check("Cameras", lambda: storage.check_sources(settings), "Correct ingest.folder or ingest.s3.")
    yield Check("Records", lambda: storage.check_records(system), after=(_STORAGE,))
    yield Check("State", lambda: storage.check_state(system), after=(_STORAGE, "Redis"))
    yield Check("Index", models.index, after=(_STORAGE, "Models", "Qdrant"))
    if settings.triton:
        fix = (
            _reach("Triton", "triton.address, token and tls") + " It needs what `shelfsight triton-repository` writes."
        )
        yield Check("Triton", models.triton, fix, after=(_STORAGE, "Models"))
    if settings.access.require_tokens:
        yield Check("Tokens", lambda: exposure.check_tokens(system), after=(_STORAGE,))


def _server_checks(system: System) -> Iterator[Check]:
    settings = system.settings
    if settings.s3:
        fix = _reach("S3", "s3.endpoint, bucket, keys and ca_file") + " The keys must read, write, list and delete."
        yield Check(_STORAGE, lambda: storage.check_conditional_writes(system.blobs), fix)
    else:
        yield Check(_STORAGE, lambda: storage.check_folder(settings.data_dir), "Correct data_dir.")
    if kafka := settings.kafka:
        from shelfsight.adapters.checkups.kafka_checkup import check_kafka

        fix = _reach("Kafka", "kafka.servers, tls and sasl")
        yield Check("Kafka", lambda: check_kafka(kafka, settings.namespace), fix)
    if redis := settings.redis:
        from shelfsight.adapters.checkups.redis_checkup import check_redis

        fix = _reach("Redis", "redis.url, username, password and tls") + " It must be the primary."
        yield Check("Redis", lambda: chain(check_redis(redis), storage.check_conditional_writes(system.state)), fix)
    if qdrant := settings.qdrant:
        from shelfsight.adapters.checkups.qdrant_checkup import check_qdrant

        fix = _reach("Qdrant", "qdrant.url, api_key and tls")
        yield Check("Qdrant", lambda: check_qdrant(qdrant, settings.namespace), fix)


def _reach(server: str, settings: str) -> str:
    return f"Check that {server} is running, and {settings}."
