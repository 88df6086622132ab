"""`shelfsight run` with no server, on SQLite and a folder."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import faulty_decoder
import pytest
from outcomes import assert_same, differences, outcome
from servers.cluster import Cluster
from servers.process import eventually
from trading import COMPANIES, Trader, reel

from shelfsight.runtime.deaths import MOST_DEATHS

pytestmark = pytest.mark.faults


@pytest.fixture
def alone(tmp_path):
    """Its embed stage segfaults on the lethal frame."""
    with ExitStack() as stack:
        cluster = Cluster(tmp_path, {"data_dir": str(tmp_path / "alone")}, stack)
        trader = Trader(cluster.start_as_one(program=(sys.executable, faulty_decoder.__file__, "embed")))
        sender = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(trader.stopping.set)
        yield cluster.processes["all",], trader, sender


def test_a_full_disk_loses_nothing_and_the_comparison_would_show_a_loss(alone, live):
    (process, trader, sender), undisturbed = alone, Trader(live)
    library = trader.client.library
    for one in (trader, undisturbed):
        one.open_shop()
        process.wait_for(lambda one=one: not one.client.library.inbox.waiting())
    undisturbed.trade(9)

    for _ in range(3):
        trader.trade(2)
        with process.full_disk():
            refusals, sending = trader.refusals, sender.submit(trader.trade, 1)
            process.wait_for(
                lambda refusals=refusals, sending=sending: trader.refusals > refusals + 3 or sending.done()
            )
        sending.result()
    process.wait_for(lambda: not library.inbox.waiting())
    live.settle()

    expected = outcome(live.system, COMPANIES)
    assert trader.refusals > 9
    assert_same(outcome(trader.client.system, COMPANIES), expected)
    assert not library.dead_letters.all()

    library.labellings.remove("acme", trader.acknowledged[0].id)
    trader.upload("default/bath/left", reel()[0][0], 9)
    process.wait_for(lambda: not library.inbox.waiting())
    assert differences(outcome(trader.client.system, COMPANIES), expected).keys() >= {
        *(("acme", part) for part in ("labellings", "examples", "present")),
        *(("default", part) for part in ("days", "figures", "present", "past")),
    }


def test_a_lethal_frame_is_set_aside_alone_and_can_be_tried_again(alone, shelfsight):
    (process, trader, sender), endings = alone, []
    system = trader.client.system

    def has_settled():
        if process.child.poll() is not None:
            endings.append(process.child.returncode)
            process.start()
        return not system.library.inbox.waiting()

    trader.trade(3)
    sender.submit(trader.upload, "default/bath/left", reel()[0][0], 2.5, faulty_decoder.LETHAL)
    sending = sender.submit(trader.trade, 2)
    eventually(lambda: (sending.done(), has_settled()) == (True, True), 600)

    assert {letter.reason.partition(" died")[0] for letter in system.library.dead_letters.all()} == {
        "lethal.jpg: embed"
    }
    assert endings == [-signal.SIGSEGV] * MOST_DEATHS
    assert len(system.blobs.keys("results")) == 25

    process.kill()
    process.command[1:3] = ["-c", "from shelfsight.app.cli import main; main()"]
    process.start()
    shelfsight("dead-letters", "retry", "--all", "--data-dir", system.settings.data_dir)
    process.wait_for(lambda: len(system.blobs.keys("results")) == 26)
    assert not system.library.dead_letters.all()
