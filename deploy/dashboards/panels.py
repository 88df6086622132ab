"""The few kinds of panel that the dashboards are made of."""

from collections.abc import Mapping, Sequence

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import (
    BigValueGraphMode,
    LegendDisplayMode,
    LegendPlacement,
    SortOrder,
    StackingMode,
    TooltipDisplayMode,
)
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

Panel = stat.Panel | timeseries.Panel | table.Panel

_SOURCE = model.DataSourceRef(type_val="prometheus", uid="${source}")
_ROW_WIDTH = 24


def figure(title: str, meaning: str, query: str, unit: str = "short", *, red_from: float | None = None) -> stat.Panel:
    """One number, as it is now."""
    steps = [model.Threshold(color="text")] + ([model.Threshold(red_from, "red")] if red_from else [])
    return (
        stat.Panel()
        .title(title)
        .description(meaning)
        .with_target(_query(query, "A").instant())
        .unit(unit)
        .thresholds(dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps))
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(BigValueGraphMode.NONE)
        .height(4)
    )


def graph(
    title: str, meaning: str, queries: Mapping[str, str], unit: str = "short", *, stacked: bool = False
) -> timeseries.Panel:
    """`queries` is by legend."""
    legend = common.VizLegendOptions().show_legend(True).display_mode(LegendDisplayMode.LIST)
    panel = (
        timeseries.Panel()
        .title(title)
        .description(meaning)
        .unit(unit)
        .min(0)
        .legend(legend.placement(LegendPlacement.BOTTOM))
        .tooltip(common.VizTooltipOptions().mode(TooltipDisplayMode.MULTI).sort(SortOrder.DESCENDING))
        .height(8)
    )
    for letter, (name, query) in zip("ABCDEF", queries.items(), strict=False):
        panel.with_target(_query(query, letter).range().legend_format(name))
    return panel.stacking(common.StackingConfig().mode(StackingMode.NORMAL)).fill_opacity(40) if stacked else panel


def ranking(
    title: str, meaning: str, query: str, column: str, unit: str = "short", *, lowest: bool = False
) -> table.Panel:
    """The twenty highest, or lowest, as they are now."""
    columns = {"excludeByName": {"Time": True}, "renameByName": {"Value": column}}
    return (
        table.Panel()
        .title(title)
        .description(meaning)
        .with_target(
            _query(f"{'bottomk' if lowest else 'topk'}(20, {query})", "A").instant().format(PromQueryFormat.TABLE)
        )
        .with_transformation(model.DataTransformerConfig(id_val="organize", options=columns))
        .override_by_name(column, [model.DynamicConfigValue(id_val="unit", value=unit)])
        .sort_by([common.TableSortByFieldState().display_name(column).desc(not lowest)])
        .height(8)
    )


def board(name: str, filters: Sequence[str], rows: Sequence[Sequence[Panel]]) -> dashboard.Dashboard:
    """`filters` are labels to choose by, each narrowed by those before it. A job is one installation."""
    links = dashboard.DashboardLink("shelfsight").type(model.DashboardLinkType.DASHBOARDS).tags(["shelfsight"])
    built = (
        dashboard.Dashboard(f"shelfsight: {name}")
        .uid(f"shelfsight-{name}")
        .tags(["shelfsight"])
        .time("now-24h", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(links.include_vars(True).keep_time(True))
        .with_variable(dashboard.DatasourceVariable("source").label("Data source").type("prometheus"))
        .with_variable(_choice("job", "shelfsight_stage_running").label("Installation"))
    )
    for position, label in enumerate(filters):
        chosen = ", ".join(['job="$job"', *(f'{one}=~"${one}"' for one in filters[:position])])
        choice = _choice(label, f"shelfsight_cameras{{{chosen}}}").label(label.title())
        everything = model.VariableOption(selected=True, text="All", value="$__all")
        built.with_variable(choice.multi(True).include_all(True).all_value(".+").current(everything))
    panels = [panel.span(_ROW_WIDTH // len(row)) for row in rows for panel in row]
    for number, panel in enumerate(panels, 1):
        built.with_panel(panel.id(number).datasource(_SOURCE))
    return built


def _query(expression: str, letter: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(expression).ref_id(letter).datasource(_SOURCE)


def _choice(label: str, series: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(label)
        .datasource(_SOURCE)
        .query(f"label_values({series}, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )
