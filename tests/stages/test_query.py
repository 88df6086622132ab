from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.query.change_log import ChangeLog
from shelfsight.v1.state_pb2 import ChangeBatch


def test_a_batch_that_is_offered_twice_is_logged_once(tmp_path):
    log = ChangeLog(FolderBlobs(tmp_path, durable=False), "changes", ChangeBatch)

    for name in "abab":
        log.append("acme", ChangeBatch(id=name, offered_at=0))

    assert [log.get("acme", number).id for number in range(log.length("acme"))] == ["a", "b"]


def test_a_new_process_finds_the_end_of_a_log_of_any_length(tmp_path):
    blobs = FolderBlobs(tmp_path, durable=False)

    for length in range(40):
        assert ChangeLog(blobs, "changes", ChangeBatch).length("acme") == length
        ChangeLog(blobs, "changes", ChangeBatch).append("acme", ChangeBatch(id=str(length), offered_at=length))
