const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function percent(share, digits = 0) {
  return share == null ? "–" : `${(share * 100).toFixed(digits)}%`;
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

export function duration(ms) {
  if (ms == null) return "–";
  if (ms < HOUR) return `${Math.round(ms / MINUTE)} min`;
  return ms < 2 * DAY ? `${Number((ms / HOUR).toFixed(ms < 10 * HOUR ? 1 : 0))} h` : `${Math.round(ms / DAY)} days`;
}

/** How long ago, or the date of something that is days old. */
export function ago(ms, timeZone) {
  const age = Date.now() - ms;
  return age < MINUTE ? "just now" : age < 2 * DAY ? `${duration(age)} ago` : when(ms, timeZone);
}

const STYLES = {
  moment: { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" },
  day: { weekday: "short", day: "numeric", month: "short" },
  hour: { weekday: "short", hour: "2-digit", minute: "2-digit" },
};

/** In the store's own time zone, if that is given. */
export function when(ms, timeZone, style = "moment") {
  return new Date(ms).toLocaleString(undefined, { ...STYLES[style], hourCycle: "h23", timeZone });
}

export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
