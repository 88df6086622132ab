from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.app.system import System
from shelfsight.core.errors import OutageError
from shelfsight.core.settings import Settings


def test_an_import_that_is_cut_off_leaves_whole_products_and_is_finished_by_another(tmp_path, shelfsight, monkeypatch):
    (tmp_path / "a.csv").write_text("\n".join(["sku,name,brand", *(f"p{n},Name {n},Brand {n}" for n in range(60))]))
    command, swap, room = (
        ["catalog", "import", tmp_path / "a.csv", "--data-dir", tmp_path],
        FolderBlobs.swap,
        iter(range(20)),
    )
    catalog = System(Settings(data_dir=tmp_path)).library.catalog

    def filling(*arguments):
        if next(room, None) is None:
            raise OutageError("no space left on device")
        return swap(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(FolderBlobs, "swap", filling)
        result = shelfsight(*command)

    assert (result.exit_code, "import it again" in result.stderr) == (1, True)
    assert [bool(product.name and product.brand) for product in catalog.all("default")] == [True] * 20
    assert "40 new or changed" in shelfsight(*command).stderr
    assert {product.revision for product in catalog.all("default")} == {1}
