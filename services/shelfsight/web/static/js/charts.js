// A line over time, and ranked bars.

import { fill, h, svg } from "./dom.js";
import { percent } from "./format.js";
import { meter } from "./parts.js";

const MOST_TICKS = 4;

/** `points` have a `label` and a share as their `value`. One without a value breaks the line. */
export function lineChart(points, description) {
  const values = points.map((point) => point.value).filter((value) => value != null);
  if (!values.length) return h("p.muted.no-chart", "No figures for this period yet.");
  const floor = Math.max(0, Math.min(0.9, Math.floor((Math.min(...values) - 0.01) * 10) / 10));
  const x = (position) => (points.length > 1 ? (100 * position) / (points.length - 1) : 50);
  const y = (value) => (100 * (1 - value)) / (1 - floor);
  const stretches = [[]];
  points.forEach(({ value }, position) =>
    value == null ? stretches.push([]) : stretches.at(-1).push([x(position), y(value)]),
  );
  const shapes = stretches
    .filter((stretch) => stretch.length)
    .flatMap((stretch) => [
      svg("path.area", { d: `M${stretch[0][0]},100L${stretch.join("L")}V100z` }),
      svg(stretch.length > 1 ? "path.line" : "path.line.dot", { d: `M${stretch.join("L")}h0` }),
    ]);

  const marker = h(".marker", { hidden: true });
  const onpointermove = (event) => {
    const { left, width } = plot.getBoundingClientRect();
    const position = Math.round(((event.clientX - left) / width) * (points.length - 1));
    const { label, value } = points[position] ?? {};
    marker.hidden = value == null;
    Object.assign(marker.style, { left: `${x(position)}%`, top: `${y(value)}%` });
    fill(marker, h(x(position) > 50 ? "span.before" : "span", h("strong", percent(value, 1)), label));
  };
  const drawing = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": description },
    shapes,
  );
  const plot = h(".plot", { onpointermove, onpointerleave: () => (marker.hidden = true) }, drawing, marker);
  const ticks = Math.min(MOST_TICKS, points.length);
  const tickAt = (_, tick) => Math.round((tick * (points.length - 1)) / (ticks - 1 || 1));
  const tick = (position) =>
    h("span", { style: { left: `${x(position)}%`, translate: `${-x(position)}%` } }, points[position].label);
  return h(
    ".chart",
    h(
      ".levels",
      [1, (1 + floor) / 2, floor].map((level) => h("span", percent(level))),
    ),
    plot,
    h(".ticks", Array.from({ length: ticks }, tickAt).map(tick)),
  );
}

/** `rows` have a `label`, a `share` of the bar, its `text` and a `tone`. */
export function bars(rows) {
  const row = ({ label, share, text, tone }) =>
    h("li", h("span.name", { title: label }, label), meter(share, tone), h("strong", text));
  return h("ul.bars", rows.map(row));
}
