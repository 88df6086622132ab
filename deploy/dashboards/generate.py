"""Writes the Grafana dashboards into the chart, or into the folder given."""

import sys
from pathlib import Path

from boards import pipeline, recognition, stores
from grafana_foundation_sdk.cog.encoder import JSONEncoder

_IN_THE_CHART = Path(__file__).parents[1] / "helm/shelfsight/dashboards"


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else _IN_THE_CHART
    for board in (pipeline, recognition, stores):
        (folder / f"{board.__name__}.json").write_text(
            JSONEncoder(indent=2, sort_keys=True).encode(board().build()) + "\n"
        )


if __name__ == "__main__":
    main()
