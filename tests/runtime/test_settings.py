import pytest

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.core.errors import InputError
from shelfsight.core.settings import load_settings
from shelfsight.core.times import system_clock
from shelfsight.records.library import Library


def test_the_environment_overrides_one_value_of_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shelfsight.yaml").write_text("\ufeffs3:\r\n  bucket: 007\r\n  region: no\r\n", "utf-16-le")
    monkeypatch.setenv("SHELFSIGHT_S3__SECRET_ACCESS_KEY", "12345")

    s3 = load_settings().s3

    assert (s3.bucket, s3.region, s3.secret_access_key.get_secret_value()) == ("007", "no", "12345")
    assert "12345" not in repr(s3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("redis: {uri: hunter2}", "redis.uri: no such setting"),
        ("realgram: {trust: high}", "realgram.trust: Input should be a valid number"),
        ("kafka: {servers: a}", "kafka needs redis, qdrant and s3"),
        ("redis:\n  url: 'hunter2", "not valid YAML, line 2"),
        ("- a list", "name: value"),
        ("listen: a\nlisten: b", "line 2: listen is given twice"),
    ],
)
def test_a_fault_is_named_by_its_place_and_never_by_its_value(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)

    with pytest.raises(InputError) as raised:
        load_settings(tmp_path / "bad.yaml")

    assert message in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_records_of_a_newer_format_are_refused(tmp_path):
    (tmp_path / "format").write_text("2\n")

    with pytest.raises(InputError, match="format is 2"):
        Library(FolderBlobs(tmp_path), system_clock)
