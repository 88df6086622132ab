from concurrent.futures import ThreadPoolExecutor

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.core.ports import Message
from shelfsight.ingest.delivery import from_inbox
from shelfsight.runtime.inbox import Inbox


def test_a_message_that_a_listing_misses_is_not_overtaken(tmp_path, monkeypatch):
    inbox = Inbox(FolderBlobs(tmp_path))
    for value in (b"1", b"2", b"3", b"4"):
        inbox.post(Message("topic", "key", value))
    first, second, _, fourth = inbox.waiting()
    monkeypatch.setattr(inbox, "waiting", iter([[second], [first, second, fourth]]).__next__)

    assert [delivery.message.value for delivery in from_inbox(inbox)] == [b"1", b"2"]


def test_removing_empty_folders_never_fails_a_write_into_them(tmp_path):
    blobs = FolderBlobs(tmp_path, durable=False)

    def churn(name):
        for _ in range(200):
            assert blobs.swap(f"a/b/c/{name}", b"x", None)
            assert blobs.get(f"a/b/c/{name}").value == b"x"
            blobs.delete(f"a/b/c/{name}")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(churn, "xyz"))
    churn("last")

    assert list(tmp_path.rglob("*")) == [tmp_path / "a"]
