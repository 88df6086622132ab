// The periods that the overview's figures can cover. Each ends with the newest frame.

import { DAY, HOUR, when } from "../format.js";

export const PERIODS = [
  { key: "2d", text: "2 days", days: 2, step: "hour" },
  { key: "7d", text: "7 days", days: 7, step: "day" },
  { key: "30d", text: "30 days", days: 30, step: "day" },
];

/** The first and last day, as the store's calendar has them. */
export function datesOf(period, newestMs, timeZone) {
  const end = new Date(newestMs).toLocaleDateString("sv", { timeZone });
  return { start: new Date(Date.parse(end) - (period.days - 1) * DAY).toISOString().slice(0, 10), end };
}

export function datesText({ start, end }) {
  return [start, end].map((date) => when(Date.parse(date), "UTC", "day")).join(" to ");
}

/** A point for every step that has a figure. A night, or any other time without one, is a single empty point. */
export function availabilityOver(rows, step) {
  // The rows' times are the store's own. Reading and printing them as UTC leaves them so.
  const timeOf = (row) => Date.parse(row.day ?? `${row.hour}Z`);
  const known = rows.filter((row) => row.availability.value != null);
  return known.flatMap((row, position) => {
    const point = { label: when(timeOf(row), "UTC", step), value: row.availability.value };
    const follows = !position || timeOf(row) - timeOf(known[position - 1]) <= (step === "day" ? DAY : HOUR);
    return follows ? [point] : [{ label: "" }, point];
  });
}
