import json
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

RUN_FROM_WHEEL = """
import sys
sys.path = [sys.argv.pop(1), *(path for path in sys.path if not path.endswith(("libs/common", "services")))]
sys.modules.update(torch=None, timm=None, onnx=None)
from shelfsight.app.cli import main
main()
"""


def test_the_wheel_holds_the_models_and_recognises_without_torch(tmp_path, shop):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        models = [entry.file_size for entry in archive.infolist() if entry.filename.endswith(".onnx")]

    arguments = tmp_path / "site", "recognize", shop.photo, "--catalog", shop.catalog, "--json"
    answer = subprocess.check_output([sys.executable, "-c", RUN_FROM_WHEEL, *arguments], cwd=tmp_path)

    assert len(models) == 3
    assert sum(models) <= 30_000_000
    assert {product["product_id"] for product in json.loads(answer)["products"]} & set(shop.truth.product_ids)
