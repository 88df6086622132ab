import subprocess
from pathlib import Path

import yaml
from typer.main import get_command

from shelfsight.app.cli import app

CHART = Path(__file__).parents[1] / "helm/shelfsight"


def render(*settings):
    return subprocess.run(
        ["helm", "template", "shop", CHART, "--set", ",".join(settings)], capture_output=True, text=True
    )


def test_the_rendered_command_is_one_that_the_program_takes():
    job = yaml.safe_load(render("image=shelfsight:0.1.0", "claim=shelves", "photos=aisle 4: dairy").stdout)
    pod = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    _, name, *arguments = pod["containers"][0]["command"]

    parsed = get_command(app).commands[name].make_context(name, arguments).params

    assert list(map(str, parsed["paths"])) == ["/data/aisle 4: dairy"]
    assert parsed["as_json"]
    assert pod["volumes"][0]["persistentVolumeClaim"] == {"claimName": "shelves", "readOnly": True}


def test_a_missing_or_misspelt_value_is_refused_by_name():
    assert "image" in render("claim=shelves").stderr
    assert "catalogue" in render("image=shelfsight", "claim=shelves", "catalogue=x").stderr
