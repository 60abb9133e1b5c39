// Gives each group in view a label that covers no other: at its centre, or beside it on a leader line.
// Names are never cut. Where they do not fit, the labels are numbers, which the list and the table explain.
const labelOf = new Map(all(".centre").map((label) => [+label.dataset.node, label]));
// The shares of the stage that names, and numbers, may cover before they hide the rows.
const MOST_COVER = { names: 0.14, numbers: 0.3 };
const [MOST_LARGE, LEAST_WIDTH_FOR_LARGE] = [30, 700];
// Where a label may go: its own place, then rings around that, starting above.
const OFFSETS = [0, 14, 24, 34, 46, 60, 76, 94].flatMap((radius) =>
  Array.from({ length: radius ? 12 : 1 }, (_, step) => ({
    x: radius * Math.sin((step * Math.PI) / 6),
    y: -radius * Math.cos((step * Math.PI) / 6),
  })),
);

// The boxes that labels and towns have taken, as middles and sizes on the stage.
let taken = [];

function takeIfFree(box) {
  const overlaps = (other) =>
    2 * Math.abs(box.x - other.x) < box.width + other.width + 2 &&
    2 * Math.abs(box.y - other.y) < box.height + other.height + 2;
  const fits = [-1, 1].every((side) =>
    isOnStage({ x: box.x + (side * box.width) / 2, y: box.y + (side * box.height) / 2 }),
  );
  const isFree = fits && !taken.some(overlaps);
  if (isFree) taken.push(box);
  return isFree;
}

function controlBoxes() {
  const origin = stage.getBoundingClientRect();
  return all("#zoom, #scale, #chosen text").map((control) => {
    const { x, y, width, height } = control.getBoundingClientRect();
    return { x: x - origin.x + width / 2, y: y - origin.y + height / 2, width, height };
  });
}

// The groups in view, each with the point that its label belongs to. If its centre is out of view, that is
// in the midst of what can be seen of its rows, or else of its area.
function anchors() {
  const seen = new Map(level.nodes.map((node) => [node, []]));
  const centreOf = (node) => toStage({ x: facts.centres[node][0], y: facts.centres[node][1] });
  if (view.zoom > 1) {
    for (const row of rows) if (isOnStage(toStage(row))) seen.get(holder(row.leaf))?.push(toStage(row));
    const steps = [0.1, 0.3, 0.5, 0.7, 0.9];
    const probes = steps.flatMap((x) => steps.map((y) => ({ x: x * view.width, y: y * view.height })));
    for (const area of all(".area:not(.away)")) {
      const holds = (probe) => area.isPointInFill(DOMPoint.fromPoint(toDrawing(probe)));
      if (seen.get(+area.dataset.node).length === 0) seen.set(+area.dataset.node, probes.filter(holds));
    }
  }
  return [...seen].flatMap(([node, points]) => {
    if (!labelOf.has(node) || level.nodes.length > labelOf.size) return [];
    if (isOnStage(centreOf(node))) return [{ node, ...centreOf(node), isCentre: true }];
    if (points.length === 0) return [];
    const [x, y] = ["x", "y"].map(
      (axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length,
    );
    return [{ node, ...least(points, (point) => apart(point, { x, y })), isCentre: false }];
  });
}

// A box for each label that finds room, and undefined for the others.
function arrange(wanted, kind, controls) {
  for (const { node } of wanted) {
    labelOf.get(node).textContent = kind === "names" ? nameOf(node) : level.numbers.get(node);
  }
  const sizes = wanted.map(({ node }) => labelOf.get(node).getBoundingClientRect());
  const cover =
    sizes.reduce((sum, { width, height }) => sum + width * height, 0) / (view.width * view.height);
  taken = [...controls];
  if (cover > MOST_COVER[kind]) return [];
  const boxes = [];
  // Labels that can stay in place go first, so that those that move do not push them away.
  for (const offsets of [OFFSETS.slice(0, 1), OFFSETS.slice(1)]) {
    wanted.forEach(({ x, y }, index) => {
      const { width, height } = sizes[index];
      // Once zoomed, a label stands above its point, and so hides no row for good.
      const lift = view.zoom > 1 ? height / 2 + 7 : 0;
      const places = offsets.map((by) => ({ x: x + by.x, y: y + by.y - lift, width, height }));
      boxes[index] ??= places.find(takeIfFree);
    });
  }
  return boxes;
}

function placeLabels() {
  const [wanted, controls] = [anchors(), controlBoxes()];
  const inView = new Set(wanted.map(({ node }) => node));
  labelOf.forEach((label, node) => {
    label.hidden = !inView.has(node);
    label.classList.remove("crowded");
  });
  stage.classList.toggle("small-labels", wanted.length > MOST_LARGE || view.width < LEAST_WIDTH_FOR_LARGE);
  let boxes = arrange(wanted, "names", controls);
  // Names as short as numbers would be taken for them.
  const mayNumber = !isNamed() || facts.names.some((name) => name.length > 3);
  const numbered = mayNumber && wanted.some((_, index) => !boxes[index]);
  if (numbered) boxes = arrange(wanted, "numbers", controls);
  document.body.classList.toggle("numbered", numbered && isNamed());

  const leaders = wanted.flatMap(({ node, x, y, isCentre }, index) => {
    const [label, box] = [labelOf.get(node), boxes[index] ?? { x, y }];
    label.classList.toggle("crowded", !boxes[index]);
    label.classList.toggle("off-centre", !isCentre);
    label.style.left = `${(100 * box.x) / view.width}%`;
    label.style.top = `${(100 * box.y) / view.height}%`;
    if (box.x === x && box.y === y) return [];
    const leader = shape("path", { d: `M${x} ${y}L${box.x} ${box.y}` });
    return isCentre ? [leader, shape("rect", { x: x - 2.5, y: y - 2.5, width: 5, height: 5 })] : [leader];
  });
  one("#leaders").replaceChildren(...leaders);
}
