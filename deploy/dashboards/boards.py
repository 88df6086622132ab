"""What each dashboard shows."""

from collections.abc import Sequence

from grafana_foundation_sdk.builders.dashboard import Dashboard
from panels import Panel, board, figure, graph, ranking
from queries import COMPANY, JOB, ROUND, STORE, level, rise, share


def pipeline() -> Dashboard:
    def frame_time(quantile: float) -> str:
        return f"histogram_quantile({quantile}, {rise('frame_seconds_bucket', JOB, 'le')})"

    def per_minute(counter: str, chosen: str = JOB, by: str = "stage") -> str:
        return f"60 * sum by ({by}) (rate(shelfsight_{counter}{{{chosen}}}[$__rate_interval]))"

    def per_frame(counter: str) -> str:
        return f"{rise(counter, JOB)} / {rise('frames_total', JOB)}"

    running, lag = f"sum by (stage) (shelfsight_stage_running{{{JOB}}})", level("lag_events", JOB, "stage")
    stage_time = f"histogram_quantile(0.95, {rise('stage_seconds_bucket', JOB, 'stage, le')})"
    busy = f"avg by (stage) (rate(shelfsight_stage_seconds_sum{{{JOB}}}[{ROUND}]))"
    set_aside = f'{JOB}, outcome="set_aside"'
    rows: list[Sequence[Panel]] = [
        [
            figure("Frames in the last hour", "That went through every stage", rise("frames_total", JOB)),
            figure("Time to a result", "95th percentile, over the last hour", frame_time(0.95), "s", red_from=1800),
            figure("Lag", "Events waiting, at all stages", level("lag_events", JOB)),
            figure("Dead letters", "See `shelfsight dead-letters list`", level("dead_letters", JOB), red_from=1),
        ],
        [
            graph("Events a minute", "Frames, labellings and products", {"{{stage}}": per_minute("events_total")}),
            graph(
                "Lag",
                "Events that each stage has yet to finish. The inbox comes before ingest.",
                {"{{stage}}": lag, "inbox": level("inbox_events", JOB)},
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
                {"{{routine}}": f"max by (routine) (shelfsight_routine_failing{{{JOB}}})"},
            ),
        ],
        [
            graph(
                "Requests a minute",
                "By API and status",
                {"{{api}} {{status}}": per_minute("requests_total", by="api, status")},
            ),
            graph("Replicas", "That are taking events", {"{{stage}}": running}),
            graph("Memory", "Of each process", {"{{instance}}": f"process_resident_memory_bytes{{{JOB}}}"}, "bytes"),
        ],
    ]
    return board("pipeline", [], rows)


def recognition() -> Dashboard:
    def unknown(by: str = "") -> str:
        return share(rise, "facings_total", COMPANY, 'naming="unknown"', by)

    def flicker(by: str = "") -> str:
        return share(rise, "followed_facings_total", COMPANY, 'name="changed"', by)

    def unchanged(by: str = "") -> str:
        return share(level, "pre_labels", COMPANY, 'fate="unchanged"', by)

    def backlog(by: str = "") -> str:
        return level("review_backlog_facings", COMPANY, by)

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
                {"{{quality}}": rise("frames_total", COMPANY, "quality")},
                stacked=True,
            ),
        ],
    ]
    return board("recognition", ["company"], rows)


def stores() -> Dashboard:
    def availability(by: str = "") -> str:
        return share(level, "products", STORE, 'stock="present"', by)

    def findings(by: str = "", chosen: str = STORE) -> str:
        return level("open_findings", chosen, by)

    def troubled(by: str = "") -> str:
        return level("cameras", f'{STORE}, health!="ok"', by)

    present = "Expected products that were on their shelf when it was last seen"
    trouble = "Silent, blocked, dark or moved"
    rows: list[Sequence[Panel]] = [
        [
            figure("Availability", present, availability(), "percentunit"),
            figure("Out of stock", "Open findings of that kind", findings("", f'{STORE}, kind="out_of_stock"')),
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
                {"{{health}}": level("cameras", STORE, "health")},
                stacked=True,
            ),
            ranking("Most cameras in trouble", trouble, troubled("company, store"), "Cameras"),
        ],
    ]
    return board("stores", ["company", "store"], rows)
