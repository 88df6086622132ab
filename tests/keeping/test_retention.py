from collections import Counter

import pytest
from installation import Live
from lived_in import CAMERA, STEPS
from outcomes import assert_same, entered, history, outcome
from scenes import file_name
from trading import reel

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.app.retention import prune, prune_if_due
from shelfsight.app.system import System
from shelfsight.core.errors import OutageError
from shelfsight.core.names import Address
from shelfsight.core.settings import load_settings
from shelfsight.core.times import DAY_MS, HOUR_MS, system_clock
from shelfsight.core.topics import Topic
from shelfsight.ingest.upload import take_upload
from shelfsight.ingest.watcher import Source, Watcher
from shelfsight.query.change_log import ChangeLog
from shelfsight.runtime.wire import message_of
from shelfsight.v1.state_pb2 import ChangeBatch

EXPIRING = (
    "frames/",
    "frame-names/",
    "results/",
    "agenda/",
    "history/intervals/",
    "history/tallies/",
    "changes/",
    "reuse/",
)


def later(settings, days):
    return System(settings, lambda: system_clock() + round(days * DAY_MS))


def contents(system):
    return {key: system.blobs.get(key).value for key in system.blobs.keys("")}


def frame_ids(system):
    return sorted(frame.id for frame in system.library.frames.all())


def test_frames_count_their_days_from_arrival_however_old_they_are(settings):
    assert not prune(later(settings, 34))
    assert len(frame_ids(System(settings))) == STEPS


def test_old_frames_go_but_not_those_that_are_labelled_or_shown(settings):
    system = later(settings, 37)
    ids, before, tasks = frame_ids(system), outcome(system, ["default"], [history]), system.query.tasks.open("default")

    counts = prune(system)

    kept = sorted({ids[0], ids[-1], *(task.frame_id for task in tasks)})
    assert len(kept) > 2
    assert (counts["frames"], system.blobs.keys("reuse")) == (STEPS - len(kept), [])
    assert frame_ids(system) == [frame.id for frame in system.query.results.frames(CAMERA)] == kept
    assert (
        len(system.blobs.keys("frame-names"))
        == len(list((settings.data_dir / "records/frame-names/default").iterdir()))
        == len(kept)
    )
    assert_same(outcome(system, ["default"], [history]), before)
    assert not prune(system)


def test_nothing_that_users_entered_ever_goes_and_nor_do_the_figures(settings):
    system = later(settings, 36_500)
    figures, before = history(system, "default")["figures"], contents(system)
    log = system.query.shelves.log
    length = log.length("default")

    prune(system)

    after = contents(system)
    assert not [key for key in before if after.get(key) != before[key] and not key.startswith(EXPIRING)]
    assert not [key for key in after if key.startswith(("history/intervals", "history/tallies"))]
    assert figures
    assert history(system, "default")["figures"] == figures
    assert (len(system.blobs.keys("changes")), System(settings).query.shelves.log.length("default")) == (1, length)


def test_the_page_the_api_and_a_rebuild_cope_with_what_has_gone(settings, shelfsight):
    system = later(settings, 500)
    gone, before = frame_ids(system)[1], entered(system, "default")
    names = [place.product_id for place in system.query.shelves.state(CAMERA).places]
    prune(system)
    for database in settings.data_dir.glob("*.sqlite*"):
        database.unlink()

    assert shelfsight("rebuild", "--data-dir", settings.data_dir).exit_code == 0

    with Live(settings) as live:
        assert entered(live.system, "default") == before
        assert [place.product_id for place in live.shelf().places] == names
        for frame in live.web.get("api/default/shelves/leeds/cam").json()["frames"]:
            for part in ("", "/photo"):
                assert live.web.get(f"api/default/frames/leeds/cam/{frame['frame_id']}{part}").status_code == 200
        for path in (
            "shelves",
            "shelves-to-label",
            "tasks",
            "tasks?closed=true",
            "review/questions",
            "review/suspects",
            "figures",
        ):
            assert live.web.get(f"api/default/{path}").status_code == 200, path
        answer = live.web.get(f"api/default/frames/leeds/cam/{gone}")
        assert (answer.status_code, "retention" in answer.text) == (404, True)
        changes = live.changes()
        for step in (8, 9):
            live.show(reel()[step][0], STEPS + step - 8)
        assert 0 < len(changes) < len(live.changes())
        assert not live.library.dead_letters.all()


def test_a_very_late_frame_leaves_the_totals_of_a_pruned_day_alone(settings):
    prune(system := later(settings, 500))
    figures = history(system, "default")["figures"]

    with Live(settings) as live:
        live.show(reel()[4][0], 0.5)

        assert history(live.system, "default")["figures"] == figures


def test_a_watched_folder_gives_no_frame_again_even_when_the_state_is_lost(settings, tmp_path):
    prune(system := later(settings, 37))
    ids, files = frame_ids(system), FolderBlobs(tmp_path / "watched")
    for step in (0, 1, 2, -100):
        files.put(f"leeds/cam/{file_name(step)}", reel()[max(step, 0)][0])
    watcher = Watcher(Source("watched", files), system.library.frames, SqliteState(), system.clock, 0)

    (backfill,) = watcher.poll() + watcher.poll()

    assert file_name(-100).encode() in backfill.message.value
    assert frame_ids(system)[1:] == ids


def test_a_frame_that_is_under_way_waits_longer_and_one_that_is_set_aside_stays(settings):
    library, camera = System(settings).library, Address.parse("york/cam")
    waiting, failed = (take_upload(library, system_clock, camera, "", photo) for photo, _ in reel()[:2])
    event = next(frame for frame in library.frames.all() if frame.id == failed.id).event()
    library.dead_letters.file(message_of(Topic.ARRIVED, event), "ingest", "because")

    prune(later(settings, 60))
    assert {waiting.id, failed.id} <= set(frame_ids(System(settings)))
    prune(later(settings, 70))
    assert {waiting.id, failed.id} & set(frame_ids(System(settings))) == {failed.id}


@pytest.mark.parametrize("deletions", [0, 1, 25, 50, 70, 80])
def test_a_pass_that_is_cut_off_is_finished_by_the_next(settings, monkeypatch, deletions):
    system = later(settings, 500)
    expected, delete, left = prune(system, dry_run=True), system.blobs.delete, iter(range(deletions))

    def failing(key):
        if next(left, None) is None:
            raise OutageError("gone")
        delete(key)

    with monkeypatch.context() as patch:
        patch.setattr(system.blobs, "delete", failing)
        with pytest.raises(OutageError):
            prune(system)
    prune(system)

    kept = Counter(key.partition("/")[0] for key in system.blobs.keys(""))
    assert kept["frames"] == kept["results"] == kept["frame-names"] == STEPS - expected["frames"]
    assert (kept["changes"], system.blobs.keys("history/tallies")) == (1, [])


def test_one_replica_takes_each_turn_and_lists_nothing_that_is_not_due(settings, monkeypatch):
    now_ms, listed = system_clock() + 20 * DAY_MS, []
    replicas = [System(settings, lambda: now_ms) for _ in range(2)]
    describe = FolderBlobs.describe
    monkeypatch.setattr(FolderBlobs, "describe", lambda self, folder: listed.append(folder) or describe(self, folder))

    prune_if_due(replicas[0])
    first = list(listed)
    prune_if_due(replicas[1])
    assert listed == first
    assert not [
        folder for folder in listed if folder.startswith(("frame", "results", "history")) or "entries" in folder
    ]

    now_ms += 20 * DAY_MS + 6 * HOUR_MS
    prune_if_due(replicas[1])
    assert len(frame_ids(replicas[0])) < STEPS


def test_the_command_has_a_dry_run_and_settings_can_keep_everything(settings, shelfsight, monkeypatch, tmp_path):
    monkeypatch.setattr(System.__init__, "__defaults__", (lambda: system_clock() + 37 * DAY_MS,))
    before, config = contents(System(settings)), tmp_path / "shelfsight.yaml"
    config.write_text(f"data_dir: {settings.data_dir}\nretention: {{frames_days: forever}}")

    assert load_settings(config).retention.frames_days is None
    assert "Nothing" in shelfsight("prune", "--config", config).stderr
    foretold = shelfsight("prune", "--dry-run", "--data-dir", settings.data_dir).stderr
    assert contents(System(settings)) == before
    assert shelfsight("prune", "--data-dir", settings.data_dir).stderr == foretold.replace("Would delete", "Deleted")
    assert len(frame_ids(System(settings))) < STEPS


def test_a_log_is_pruned_across_its_folders_and_goes_on_from_its_end(tmp_path):
    blobs = FolderBlobs(tmp_path, durable=False)
    log = ChangeLog(blobs, "changes", ChangeBatch)
    log.start_after("acme", "changes/acme/00000000/9996")
    for number in range(6):
        log.append("acme", ChangeBatch(id=str(number), offered_at=log.length("acme")))

    assert not list(log.oldest("acme", system_clock() - HOUR_MS))
    for keys in log.oldest("acme", system_clock() + HOUR_MS):
        log.start_after("acme", keys[-1])
        for key in keys:
            blobs.delete(key)

    fresh = ChangeLog(blobs, "changes", ChangeBatch)
    assert (fresh.start("acme"), fresh.length("acme")) == (10_002, 10_003)
    assert blobs.keys("changes") == ["changes/acme/00000001/0002"]
