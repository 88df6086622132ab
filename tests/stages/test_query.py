import pyarrow.parquet as parquet
from scenes import at

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.core.times import to_timestamp
from shelfsight.query.change_log import ChangeLog
from shelfsight.query.history import History
from shelfsight.v1.shelf_pb2 import QUALITY_DARK, QUALITY_OK, Place, ShelfState
from shelfsight.v1.state_pb2 import ChangeBatch


def test_hourly_totals_leave_out_dark_closed_and_offline_time_in_whatever_order_frames_come(tmp_path):
    tea, hidden_tea, jam = Place(product_id="tea"), Place(product_id="tea", hidden=True), Place(product_id="jam")
    frames = [
        (0, [tea, tea, jam], QUALITY_OK, False),
        (0.5, [tea, tea], QUALITY_OK, True),
        (1, [hidden_tea], QUALITY_OK, True),
        (1.5, [hidden_tea], QUALITY_DARK, True),
        (6, [tea], QUALITY_OK, True),
    ]
    for folder, order in (("forward", frames), ("backward", frames[::-1] * 2)):
        for hour, places, quality, store_open in order:
            state = ShelfState(shelf="a/b/c", captured_at=to_timestamp(at(hour)), places=places, quality=quality)
            History(FolderBlobs(tmp_path / folder)).record(state, store_open=store_open)

    forward, backward = (
        parquet.read_table(tmp_path / one / "history/hourly/a/b/c").to_pylist() for one in ("forward", "backward")
    )

    minutes = {
        (row["hour"].hour, row["product_id"]): [
            row[name] / 60 for name in ("observed_s", "visible_s", "hidden_s", "facing_s")
        ]
        for row in forward
    }
    assert forward == backward
    assert {key: value for key, value in minutes.items() if key[1] == "tea"} == {
        (9, "tea"): [45, 30, 15, 75],
        (10, "tea"): [15, 0, 15, 15],
        (14, "tea"): [45, 45, 0, 45],
        (15, "tea"): [45, 45, 0, 45],
    }
    assert minutes[9, "jam"] == [45, 0, 0, 0]


def test_a_batch_that_is_offered_twice_is_logged_once(tmp_path):
    log = ChangeLog(FolderBlobs(tmp_path, durable=False))

    for name in "abab":
        log.append("acme", ChangeBatch(id=name, offered_at=0))

    assert [log.get("acme", number).id for number in range(log.length("acme"))] == ["a", "b"]


def test_a_new_process_finds_the_end_of_a_log_of_any_length(tmp_path):
    blobs = FolderBlobs(tmp_path, durable=False)

    for length in range(40):
        assert ChangeLog(blobs).length("acme") == length
        ChangeLog(blobs).append("acme", ChangeBatch(id=str(length), offered_at=length))
