"""The requests behind the page's main screens. Each is timed the first time, before anything has cached it."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
from caller import wait_until

_THUMBNAILS = 30
_CONNECTIONS = 6
"""As a browser opens."""


def time_page(address: str, camera: str, frame_id: str) -> dict[str, float]:
    seconds, frame = {}, f"/frames/{camera}/{frame_id}"
    with httpx.Client(base_url=f"{address}/api/default", timeout=120) as client:

        def ask(name: str, path: str, method: str = "GET", **options: Any) -> httpx.Response:
            response = client.request(method, path, **options).raise_for_status()
            seconds[f"Page: {name}"] = response.elapsed.total_seconds()
            return response

        def ask_pictures(name: str, path: str, queries: list[dict[str, Any]]) -> None:
            began_s = time.perf_counter()
            with ThreadPoolExecutor(_CONNECTIONS) as browser:
                list(browser.map(lambda query: client.get(path, params=query).raise_for_status(), queries))
            seconds[f"Page: {name}"] = time.perf_counter() - began_s

        ask("list of shelves", "/shelves")
        ask("a shelf", f"/shelves/{camera}")
        ask("what a frame showed", frame)
        ask("its photo", f"{frame}/photo")
        facings = ask("its pre-labels", f"{frame}/labels").json()["facings"]
        crops = [{"box": ",".join(map(str, one["box"])), "size": 240} for one in facings[:_THUMBNAILS]]
        ask_pictures(f"{_THUMBNAILS} thumbnails of facings", f"{frame}/photo", crops)
        products = dict.fromkeys(name for one in facings for name in one["candidates"])
        shots = [{"product": name} for name in list(products)[:_THUMBNAILS]]
        ask_pictures(f"up to {_THUMBNAILS} thumbnails of products", "/products/photo", shots)
        labels = [{"box": one["box"], "product": one["product"], "accepted": True} for one in facings if one["product"]]
        submission = {"labels": labels, "complete": False, "author": "benchmark", "revision": 0}
        ask("saving a labelling", f"{frame}/labels", "PUT", json=submission)
        wait_until(lambda: not client.get("/backlog").json()["waiting"], "the labelling")
    return seconds
