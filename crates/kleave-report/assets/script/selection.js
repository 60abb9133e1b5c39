// What the reader has chosen, a group or some rows, and how the page marks it.
const selection = { node: undefined, rows: [] };
const marks = all("[data-node]");
let lit;

// Brings out one group everywhere on the page: the one pointed at, or else the chosen one.
function light(node = selection.node) {
  if (node === lit) return;
  lit = node;
  stage.classList.toggle("pointing", node !== undefined);
  for (const mark of marks) {
    const ends = [mark.dataset.node, mark.dataset.other ?? mark.dataset.node];
    mark.classList.toggle("lit", ends.map(holder).includes(node));
  }
}

function select(node, chosen = []) {
  Object.assign(selection, { node, rows: chosen });
  light();
  emit("selection");
}

const rowsOf = (node) => rows.filter((row) => holder(row.leaf) === node);
const noteOn = (node) => (node === LEFT_OUT ? counted(facts.leftOut, "row") : facts.notes[node]);

// Rows too close to tell apart on the stage count as being at one place.
const rowsAt = (row) => rows.filter((other) => apart(row, other) * view.scale < 2.5);

// Zooms in far enough to show a point among its nearest rows, but never out.
function approach(point) {
  const distances = Float64Array.from(rows, (row) => apart(row, point)).sort();
  const reach = distances[Math.min(20, distances.length - 1)];
  const zoom = Math.min(view.height / 2 / reach / wholeScale(), MOST_ZOOM / 16);
  lookAt({ x: point.x, y: point.y, zoom: Math.max(zoom, view.zoom, 4) });
}

function markSelection() {
  const [row, ...others] = selection.rows;
  if (!row) return one("#chosen").replaceChildren();
  const { x, y } = toStage(row);
  const name = others.length > 0 ? counted(selection.rows.length, "row") : row.name;
  const side = x < view.width / 2 ? 1 : -1;
  one("#chosen").replaceChildren(
    shape("circle", { cx: x, cy: y, r: 10, class: "halo" }),
    shape("circle", { cx: x, cy: y, r: 10 }),
    shape("text", { x: x + 15 * side, y, "text-anchor": side > 0 ? "start" : "end" }, name),
  );
}

const shapeOf = new Map(all("[data-row]").map((path) => [rows[path.dataset.row], path]));

on("selection", () => {
  all(".shapes .chosen").forEach((path) => path.classList.remove("chosen"));
  selection.rows.forEach((row) => shapeOf.get(row)?.classList.add("chosen"));
});
