"""What each dashboard shows."""

from collections.abc import Callable, Sequence

from grafana_foundation_sdk.builders.dashboard import Dashboard
from panels import Panel, board, figure, graph, ranking

from shelfsight.runtime import metrics

_READINGS = {one.name: one for one in vars(metrics).values() if isinstance(one, metrics.Reading)}
_JOB = 'job="$job"'
_COMPANY = f'{_JOB}, company=~"$company"'
_STORE = f'{_COMPANY}, store=~"$store"'
_ROUND = "1h"
"""Cameras send about every half hour, often all at once, so a shorter time may hold no frame."""


def pipeline() -> Dashboard:
    def frame_time(share: float) -> str:
        return f"histogram_quantile({share}, {_rise('frame_seconds_bucket', _JOB, 'le')})"

    def per_minute(counter: str, chosen: str = _JOB, by: str = "stage") -> str:
        return f"60 * sum by ({by}) (rate(shelfsight_{counter}{{{chosen}}}[$__rate_interval]))"

    def per_frame(counter: str) -> str:
        return f"{_rise(counter, _JOB)} / {_rise('frames_total', _JOB)}"

    running, lag = f"sum by (stage) (shelfsight_stage_running{{{_JOB}}})", _level("lag_events", _JOB, "stage")
    stage_time = f"histogram_quantile(0.95, {_rise('stage_seconds_bucket', _JOB, 'stage, le')})"
    busy = f"avg by (stage) (rate(shelfsight_stage_seconds_sum{{{_JOB}}}[{_ROUND}]))"
    set_aside = f'{_JOB}, outcome="set_aside"'
    rows: list[Sequence[Panel]] = [
        [
            figure("Frames in the last hour", "That went through every stage", _rise("frames_total", _JOB)),
            figure("Time to a result", "95th percentile, over the last hour", frame_time(0.95), "s", red_from=1800),
            figure("Lag", "Events waiting, at all stages", _level("lag_events", _JOB)),
            figure("Dead letters", "See `shelfsight dead-letters list`", _level("dead_letters", _JOB), red_from=1),
        ],
        [
            graph("Events a minute", "Frames, labellings and products", {"{{stage}}": per_minute("events_total")}),
            graph(
                "Lag",
                "Events that each stage has yet to finish. The inbox comes before ingest.",
                {"{{stage}}": lag, "inbox": _level("inbox_events", _JOB)},
            ),
        ],
        [
            graph(
                "Time to a result",
                "From a frame's receipt, over the hour before",
                {"median": frame_time(0.5), "95th percentile": frame_time(0.95)},
                "s",
            ),
            graph("Time in each stage", "95th percentile, over the hour before", {"{{stage}}": stage_time}, "s"),
            graph("Busy", "Over the hour before. Near 100%, add replicas.", {"{{stage}}": busy}, "percentunit"),
        ],
        [
            graph(
                "Partial scans",
                "Frames scanned only where they had changed",
                {"share": per_frame("partial_scans_total")},
                "percentunit",
            ),
            graph("Vectors reused", "Crops that needed no embedding", {"a frame": per_frame("reused_vectors_total")}),
        ],
        [
            graph("Set aside a minute", "New dead letters", {"{{stage}}": per_minute("events_total", set_aside)}),
            graph("Outages a minute", "Tries that found a server away", {"{{stage}}": per_minute("outages_total")}),
            graph(
                "Background work failing",
                "Webhooks, the findings topic, retention and surveys",
                {"{{routine}}": f"max by (routine) (shelfsight_routine_failing{{{_JOB}}})"},
            ),
        ],
        [
            graph(
                "Requests a minute",
                "By API and status",
                {"{{api}} {{status}}": per_minute("requests_total", by="api, status")},
            ),
            graph("Replicas", "That are taking events", {"{{stage}}": running}),
            graph("Memory", "Of each process", {"{{instance}}": f"process_resident_memory_bytes{{{_JOB}}}"}, "bytes"),
        ],
    ]
    return board("pipeline", [], rows)


def recognition() -> Dashboard:
    def unknown(by: str = "") -> str:
        return _share(_rise, "facings_total", _COMPANY, 'naming="unknown"', by)

    def flicker(by: str = "") -> str:
        return _share(_rise, "followed_facings_total", _COMPANY, 'name="changed"', by)

    def unchanged(by: str = "") -> str:
        return _share(_level, "pre_labels", _COMPANY, 'fate="unchanged"', by)

    def backlog(by: str = "") -> str:
        return _level("review_backlog_facings", _COMPANY, by)

    shares = {
        "Unknown": (unknown, "Facings that got no name, over an hour"),
        "Flicker": (flicker, "Facings seen in two frames running whose name changed with no label, over an hour"),
        "Pre-labels unchanged": (
            unchanged,
            "Over 7 days. It flatters: a labeller shown an answer misses some mistakes.",
        ),
    }
    waiting = "Visible facings that are unknown or under 95% sure, and have not been dismissed"
    trends = [
        graph(name, meaning, {"{{company}}": of("company")}, "percentunit") for name, (of, meaning) in shares.items()
    ]
    rows: list[Sequence[Panel]] = [
        [
            *(figure(name, meaning, of(), "percentunit") for name, (of, meaning) in shares.items()),
            figure("Review backlog", waiting, backlog()),
        ],
        trends,
        [
            graph("Review backlog", waiting, {"{{company}}": backlog("company")}),
            ranking("Where labels would help most", waiting, backlog("company, store"), "Facings"),
            graph(
                "Frames by quality",
                "Over the hour before. Only those that are ok count in the shares above.",
                {"{{quality}}": _rise("frames_total", _COMPANY, "quality")},
                stacked=True,
            ),
        ],
    ]
    return board("recognition", ["company"], rows)


def stores() -> Dashboard:
    def availability(by: str = "") -> str:
        return _share(_level, "products", _STORE, 'stock="present"', by)

    def findings(by: str = "", chosen: str = _STORE) -> str:
        return _level("open_findings", chosen, by)

    def troubled(by: str = "") -> str:
        return _level("cameras", f'{_STORE}, health!="ok"', by)

    present = "Expected products that were on their shelf when it was last seen"
    trouble = "Silent, blocked, dark or moved"
    rows: list[Sequence[Panel]] = [
        [
            figure("Availability", present, availability(), "percentunit"),
            figure("Out of stock", "Open findings of that kind", findings("", f'{_STORE}, kind="out_of_stock"')),
            figure("Open findings", "Of every kind", findings()),
            figure("Cameras in trouble", trouble, troubled(), red_from=1),
        ],
        [
            graph("Availability", present, {"{{company}}": availability("company")}, "percentunit"),
            ranking(
                "Lowest availability",
                present,
                availability("company, store"),
                "Availability",
                "percentunit",
                lowest=True,
            ),
        ],
        [
            graph("Open findings", "By kind", {"{{kind}}": findings("kind")}, stacked=True),
            ranking("Most open findings", "Of every kind", findings("company, store"), "Findings"),
        ],
        [
            graph(
                "Camera health",
                "By each one's most urgent trouble",
                {"{{health}}": _level("cameras", _STORE, "health")},
                stacked=True,
            ),
            ranking("Most cameras in trouble", trouble, troubled("company, store"), "Cameras"),
        ],
    ]
    return board("stores", ["company", "store"], rows)


def _rise(counter: str, chosen: str, by: str = "") -> str:
    return f"{_sum(by)}(increase(shelfsight_{counter}{{{chosen}}}[{_ROUND}]))"


def _level(reading: str, chosen: str, by: str = "") -> str:
    """Every replica reports the whole of a reading, so only one may count."""
    own_labels = ", ".join(_READINGS[name := f"shelfsight_{reading}"].labels)
    return f"{_sum(by)}(max by ({own_labels}) ({name}{{{chosen}}}))"


def _share(total: Callable[[str, str, str], str], metric: str, chosen: str, part: str, by: str) -> str:
    return f"{total(metric, f'{chosen}, {part}', by)} / {total(metric, chosen, by)}"


def _sum(by: str) -> str:
    return f"sum by ({by}) " if by else "sum"
