"""A new user's first day, against `shelfsight run`."""

import re
import sys
from pathlib import Path
from random import Random

import pytest
from playwright.sync_api import expect
from scenes import Scene, families, file_name, jpeg
from servers.process import Process
from visitor import PHONE

from shelfsight.simulator.views import pack_shot

pytestmark = pytest.mark.browser


@pytest.fixture
def address(tmp_path):
    command = [Path(sys.executable).with_name("shelfsight"), "run", "--data-dir", tmp_path / "data"]
    with Process(command, tmp_path / "log", env={"SHELFSIGHT_LISTEN": "127.0.0.1:0"}) as process:
        process.wait_for(lambda: "http://" in process.output())
        yield re.search(r"http://\S+", process.output())[0]
        assert process.terminate() == 0


def test_first_run_a_new_product_and_a_task(visit, address):
    scene, user = Scene(), visit(address, author=None)
    page, hours = user.page, iter(range(24))
    new_family, *others = families()
    new, known = new_family[0], [product for family in others for product in family]
    # Its look-alikes would take its name, having no pack shots either.
    scene.bay.change_flavour([slot for slot in scene.bay.slots if slot.product in new_family], new)

    def uploads_frame():
        user.opens("Upload")
        user.uploads("Shelf photos", {file_name(next(hours)): scene.photo()})
        user.sees("facings found", ".result")

    # First run: from no data to a recognised shelf.
    user.sees("Welcome to shelfsight")
    shots = {f"{product.product_id}.jpg": jpeg(pack_shot(product, 200, Random(0))[0]) for product in known}
    user.uploads("Pack shots", shots | {"error page.jpg": b"<html>", ".DS_Store": b"\0"})
    user.sees(f"{len(known)} pack shots added")
    expect(page.locator(".faults li")).to_have_text([re.compile("^error page.jpg: not a JPEG")])
    uploads_frame()
    found, named, _ = map(int, page.locator(".counts strong").all_inner_texts())
    assert found >= 0.9 * len(scene.truth.boxes)
    assert 0 < named < found

    # One facing of a product that has no pack shot is labelled, and no other.
    user.clicks("Name the rest", "link")
    user.sees("On this frame")
    facings = [
        box
        for box, name in zip(scene.truth.boxes.tolist(), scene.truth.product_ids, strict=True)
        if name == new.product_id
    ]
    for box in facings[1:]:
        user.picks(box)
        user.presses("Delete")
    user.picks(facings[0])
    user.presses("/")
    page.keyboard.type("Oat crunch")
    user.presses("Enter")
    user.clicks("Add product")
    user.sees("Oat crunch", ".subject")
    user.presses("Enter")
    page.get_by_label("Your name").fill("tester")
    user.presses("Enter")
    user.sees("Confirmed", "#toasts")
    user.sees("Label this frame")

    # The next frame names its other facings too.
    uploads_frame()
    user.clicks("Open the shelf", "link")
    user.sees("Frame 2 of 2")
    user.picks(facings[-1])
    user.sees("Oat crunch", ".subject")
    user.sees("% sure", ".subject")
    user.sees("Oat crunch", ".nearest")

    # It sells out, and a task opens on a phone. The refill closes it.
    uploads_frame()
    staff = visit(f"{address}#/default/tasks", **PHONE)
    task = staff.page.locator(".task", has_text="Out of stock").filter(has_text="Oat crunch")
    staff.sees("most urgent first")
    expect(task).to_have_count(0)
    scene.sell_out(new)
    for _ in range(2):
        page.reload()
        uploads_frame()
    expect(task).to_have_count(1)
    task.scroll_into_view_if_needed()
    expect(task.locator("img")).not_to_have_js_property("naturalWidth", 0)
    for slot in scene.bay.slots:
        scene.bay.restock(slot)
    page.reload()
    uploads_frame()
    expect(task).to_have_count(0)
    staff.clicks("Closed", "link")
    expect(task).to_contain_text("Seen fixed")
