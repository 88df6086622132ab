// Arithmetic on boxes, which are [left, top, right, bottom] in pixels of the photo.

export const width = (box) => box[2] - box[0];
export const height = (box) => box[3] - box[1];
export const area = (box) => width(box) * height(box);
export const centre = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
export const holds = (box, [x, y]) => x >= box[0] && x <= box[2] && y >= box[1] && y <= box[3];
export const moved = (box, dx, dy) => [box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy];
export const spanning = ([x, y], [x2, y2]) => [Math.min(x, x2), Math.min(y, y2), Math.max(x, x2), Math.max(y, y2)];

const shared = (a, b, axis) => Math.min(a[axis + 2], b[axis + 2]) - Math.max(a[axis], b[axis]);

export function iou(a, b) {
  const both = Math.max(0, shared(a, b, 0)) * Math.max(0, shared(a, b, 1));
  return both / (area(a) + area(b) - both);
}

export function around(boxes) {
  return [Math.min, Math.min, Math.max, Math.max].map((pick, side) => pick(...boxes.map((box) => box[side])));
}

/** The smallest item whose box holds the point. */
export function itemAt(items, point) {
  return least(
    items.filter(({ box }) => holds(box, point)),
    ({ box }) => area(box),
  );
}

/** The item that lies nearest to a box in a direction, such as [1, 0]. */
export function neighbour(items, box, [dx, dy]) {
  const [x, y] = centre(box);
  const along = (other) => (centre(other)[0] - x) * dx + (centre(other)[1] - y) * dy;
  const across = (other) => Math.abs((centre(other)[0] - x) * dy) + Math.abs((centre(other)[1] - y) * dx);
  const ahead = items.filter((item) => along(item.box) > (dx ? width(box) : height(box)) / 3);
  const inLine = ahead.filter((item) => shared(item.box, box, dx ? 1 : 0) > 0);
  return least(inLine.length ? inLine : ahead, (item) => along(item.box) + 2 * across(item.box));
}

export function least(items, measure) {
  return items.reduce((best, item) => (best === undefined || measure(item) < measure(best) ? item : best), undefined);
}

/** Groups of items that are of one kind and stand side by side or stacked. */
export function runsOf(items, kindOf) {
  const byKind = Map.groupBy(
    items.toSorted((a, b) => a.box[0] - b.box[0]),
    kindOf,
  );
  return [...byKind.values()].flatMap((own) => {
    const runs = [];
    for (const item of own) {
      const run = runs.findLast((members) => members.slice(-8).some((other) => adjoins(other.box, item.box)));
      if (run) run.push(item);
      else runs.push([item]);
    }
    return runs;
  });
}

function adjoins(a, b) {
  const alike = Math.min(height(a), height(b)) > 0.7 * Math.max(height(a), height(b));
  return alike && shared(a, b, 0) > -0.4 * width(b) && shared(a, b, 1) > -0.05 * height(b);
}
