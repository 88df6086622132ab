import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from installation import Live
from lived_in import CAMERA, STEPS
from outcomes import assert_same, entered, history, outcome
from servers.launch import S3_KEYS
from trading import reel

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.app.backups import back_up
from shelfsight.app.snapshots import Snapshots
from shelfsight.app.system import System
from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.settings import Settings, load_settings


@pytest.fixture
def place(settings, shelfsight, tmp_path):
    assert shelfsight("backup", tmp_path / "backup", "--data-dir", settings.data_dir).exit_code == 0
    return tmp_path / "backup"


def contents(settings):
    blobs = System(settings).blobs
    return {key: blobs.get(key).value for key in blobs.keys("") if not key.startswith(("history/merged/", "reuse/"))}


def object_of(place, content):
    return next(path for path in place.glob("objects/*/*") if path.read_bytes() == content)


def test_a_restore_and_a_rebuild_bring_back_all_that_was_entered_and_the_history(settings, place, shelfsight, tmp_path):
    old, new = System(settings), Settings(data_dir=tmp_path / "new", listen="127.0.0.1:0")

    assert shelfsight("restore", place, "--data-dir", new.data_dir).exit_code == 0
    assert contents(new) == contents(settings)
    assert shelfsight("rebuild", "--data-dir", new.data_dir).exit_code == 0

    with Live(new) as live:
        found, expected = (outcome(one, ["default"], (entered, history)) for one in (live.system, old))
        assert_same(found, expected)
        assert live.shelf().frame_id == old.query.shelves.state(CAMERA).frame_id


def test_a_later_backup_reads_only_what_has_changed_and_keeps_the_earlier(settings, shelfsight, tmp_path, monkeypatch):
    system, place, read = System(settings), tmp_path / "backup", []
    for path in settings.data_dir.glob("records/**/*"):
        os.utime(path, (1e9, 1e9))
    system.blobs.put("recent", b"one")
    written_ns, before = (settings.data_dir / "records/recent").stat().st_mtime_ns, contents(settings)
    first, _ = back_up(system, Snapshots(FolderBlobs(place), "backup"))
    system.blobs.put("recent", b"two")
    os.utime(settings.data_dir / "records/recent", ns=(written_ns, written_ns))
    get = system.blobs.get
    monkeypatch.setattr(system.blobs, "get", lambda key: read.append(key) or get(key))

    back_up(system, Snapshots(FolderBlobs(place), "backup"))

    assert set(read) == {"format", "recent"}
    shelfsight("restore", place, "--data-dir", tmp_path / "a")
    shelfsight("restore", place, "--data-dir", tmp_path / "b", "--snapshot", first)
    assert [contents(Settings(data_dir=tmp_path / one)) for one in "ab"] == [before | {"recent": b"two"}, before]


def test_what_is_written_during_a_backup_never_leaves_it_wanting(settings, tmp_path, monkeypatch):
    """After the listing, a product gains a pack shot, and the log grows by a batch that a second listing skips."""
    system = System(settings)
    describe, length = system.blobs.describe, system.query.shelves.log.length("default")

    def overtaken(folder):
        listed = list(describe(folder))
        if not folder:
            system.library.catalog.add_pack_shots("default", "spare", [b"new picture"])
            for number in (length, length + 2):
                system.blobs.put(f"changes/default/00000000/{number:04}", b"")
        return iter(listed)

    monkeypatch.setattr(system.blobs, "describe", overtaken)
    _, entries = back_up(system, Snapshots(FolderBlobs(tmp_path / "backup"), "backup"))

    assert set(system.library.catalog.get("default", "spare").pack_shot_keys) <= set(entries)
    assert len([key for key in entries if key.startswith("changes/")]) == length + 1


def test_a_backup_beside_the_running_services_has_every_label_acknowledged_before_it(settings, shelfsight, tmp_path):
    with Live(settings) as live, ThreadPoolExecutor(1) as camera:
        labelling = live.label(live.upload(reel()[8][0], STEPS), reel()[8][1])
        camera.map(lambda step: live.upload(reel()[step % 16][0], STEPS + step - 8), range(9, 14))
        assert shelfsight("backup", tmp_path / "backup", "--data-dir", settings.data_dir).exit_code == 0

    for command in (["restore", tmp_path / "backup"], ["rebuild"]):
        assert shelfsight(*command, "--data-dir", tmp_path / "new").exit_code == 0
    new = System(Settings(data_dir=tmp_path / "new"))
    assert new.library.labellings.find("default", labelling.id) == labelling
    assert labelling.id in {origin[0] for origin, _ in entered(new, "default")["examples"][0]}
    assert not new.library.dead_letters.all()


def test_a_folder_that_cannot_be_listed_fails_the_backup(settings, shelfsight, tmp_path, monkeypatch):
    scandir = os.scandir

    def failing(path):
        if str(path).endswith("labellings/default"):
            raise OSError(errno.EIO, os.strerror(errno.EIO), str(path))
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", failing)
        result = shelfsight("backup", tmp_path / "backup", "--data-dir", settings.data_dir)

    assert (result.exit_code, "labellings/default" in result.stderr) == (1, True)
    assert not list(tmp_path.glob("backup/snapshots/*"))


def test_a_restore_overwrites_nothing(settings, place, shelfsight):
    before = contents(settings)

    assert "some here already" in shelfsight("restore", place, "--data-dir", settings.data_dir).stderr
    assert contents(settings) == before
    (settings.data_dir / "records").rename(settings.data_dir / "moved")
    assert "another installation's" in shelfsight("restore", place, "--data-dir", settings.data_dir).stderr


@pytest.mark.parametrize("harm", [os.unlink, lambda path: path.write_bytes(path.read_bytes()[::-1])])
def test_damage_is_noticed_and_leaves_nothing_that_could_be_mistaken_for_whole(
    settings, place, shelfsight, tmp_path, harm
):
    new, (key, *_) = Settings(data_dir=tmp_path / "new"), System(settings).blobs.keys("results")
    assert shelfsight("restore", place, "--check", "--data-dir", new.data_dir).exit_code == 0
    harm(object_of(place, contents(settings)[key]))

    for options in (["--check"], []):
        result = shelfsight("restore", place, *options, "--data-dir", new.data_dir)
        assert (result.exit_code, f"{key} is missing or damaged" in result.stderr) == (1, True)
    with pytest.raises(InputError, match="only partly restored"):
        Live(new)

    assert shelfsight("restore", place, "--skip-damaged", "--data-dir", new.data_dir).exit_code == 1
    assert contents(settings).keys() - contents(new).keys() == {key}
    assert list(System(new).library.labellings.all("default"))


def test_a_backup_that_is_cut_off_or_cut_short_is_refused(settings, shelfsight, tmp_path, monkeypatch):
    place, restore = tmp_path / "backup", ["restore", tmp_path / "backup", "--data-dir", tmp_path / "new"]
    put = FolderBlobs.put

    def filling(self, key, value):
        if len(value) > 10**6:
            raise OutageError("no space left on device")
        put(self, key, value)

    with monkeypatch.context() as patch:
        patch.setattr(FolderBlobs, "put", filling)
        assert shelfsight("backup", place, "--data-dir", settings.data_dir).exit_code == 1
    assert "no backup here has finished" in shelfsight(*restore).stderr

    shelfsight("backup", place, "--data-dir", settings.data_dir)
    (snapshot,) = place.glob("snapshots/*")
    snapshot.write_bytes(snapshot.read_bytes()[:-9])
    assert "is damaged" in shelfsight(*restore).stderr
    (place / "shelfsight-backup").write_text("2")
    assert "upgrade shelfsight" in shelfsight(*restore).stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("place", "refusal"),
    [
        ("{data}/records/x", "among the records"),
        ("{data}", "neither empty nor a backup"),
        ("ftp://a/b", "expected a folder"),
    ],
)
def test_a_wrong_place_is_refused(settings, shelfsight, place, refusal):
    result = shelfsight("backup", place.format(data=settings.data_dir), "--data-dir", settings.data_dir)

    assert (result.exit_code, refusal in result.stderr) == (1, True)


@pytest.mark.cluster
def test_records_go_from_a_folder_to_s3_and_back_by_way_of_backups_in_both(
    settings, bucket, shelfsight, tmp_path, monkeypatch
):
    for name, value in S3_KEYS.items():
        monkeypatch.setenv(f"AWS_{name.upper()}", value)
    s3, config = {"bucket": bucket.bucket, "prefix": "live", "endpoint": bucket.endpoint}, tmp_path / "s3.yaml"
    config.write_text(yaml.safe_dump({"data_dir": str(tmp_path / "unused"), "s3": s3 | S3_KEYS}))
    in_s3 = f"s3://{bucket.bucket}/backups"

    for command in (
        ["backup", in_s3, "--endpoint", bucket.endpoint, "--data-dir", settings.data_dir],
        ["restore", in_s3, "--config", config],
        ["backup", tmp_path / "backup", "--config", config],
        ["restore", tmp_path / "backup", "--data-dir", tmp_path / "new"],
    ):
        assert shelfsight(*command).exit_code == 0

    assert contents(Settings(data_dir=tmp_path / "new")) == contents(load_settings(config)) == contents(settings)
    assert "among the records" in shelfsight("backup", f"s3://{bucket.bucket}/live/x", "--config", config).stderr
