// The page is complete without this script, which adds pointing, zooming and the slider.
// Text from the data reaches the document through textContent alone.
"use strict";
const { names, named, leaves, splits, ranking, colours, notes, rows } = JSON.parse(
  document.getElementById("facts").textContent,
);
const all = (selector) => [...document.querySelectorAll(selector)];
const stage = document.getElementById("stage");
const drawing = stage.querySelector("svg");
const { width, height } = drawing.viewBox.baseVal;
const tip = document.getElementById("tip");
const marks = all("[data-node]");
const dots = all(".dots").flatMap((path) =>
  [...path.getAttribute("d").matchAll(/(-?\d+) (-?\d+)/g)].map(([, x, y]) => ({
    x: x / width,
    y: y / height,
    node: +path.dataset.node,
  })),
);
const view = { zoom: 1, left: 0, top: 0 };
const MOST_ZOOM = 16;

// The level on show: its k, the node that stands for each node, and the labels of those nodes.
let level = leaves.length;
let shown = colours.map((_, node) => node);
let labels = new Map(leaves.map((leaf, group) => [leaf, names[group]]));
let lit;

function title(node) {
  if (level < leaves.length) return `Group ${labels.get(node)} of ${level}`;
  return named ? labels.get(node) : `Group ${labels.get(node)}`;
}

function light(node) {
  if (node === lit) return;
  lit = node;
  stage.classList.toggle("pointing", node !== undefined);
  for (const mark of marks) {
    const ends = [mark.dataset.node, mark.dataset.other ?? mark.dataset.node];
    mark.classList.toggle("lit", ends.some((end) => shown[end] === node));
  }
}

// The dot within reach of the pointer, as an index into dots and rows.
function dotAt(event) {
  const box = drawing.getBoundingClientRect();
  let [nearest, reach] = [undefined, event.pointerType === "touch" ? 14 : 7];
  dots.forEach(({ x, y }, index) => {
    const distance = Math.hypot(
      box.left + (x - view.left) * view.zoom * box.width - event.clientX,
      box.top + (y - view.top) * view.zoom * box.height - event.clientY,
    );
    if (distance <= reach) [nearest, reach] = [index, distance];
  });
  return nearest;
}

function point(event) {
  const inPicture = stage.contains(event.target);
  const dot = inPicture && !event.target.closest(".centre") ? dotAt(event) : undefined;
  const node = shown[dots[dot]?.node ?? event.target.closest("[data-node]")?.dataset.node];
  light(node);
  tip.hidden = !inPicture || node === undefined;
  if (tip.hidden) return;
  const lines = dot === undefined ? [title(node), notes[node]] : [...rows[dot], title(node)];
  tip.replaceChildren(...lines.map((line) => Object.assign(document.createElement("div"), { textContent: line })));
  const above = event.clientY - tip.offsetHeight - 12;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 6;
  tip.style.left = `${Math.max(6, Math.min(event.clientX + 12, room))}px`;
  tip.style.top = `${above < 0 ? event.clientY + 20 : above}px`;
}

function stopPointing() {
  light(undefined);
  tip.hidden = true;
}

// A label that would cover an earlier one shrinks to a mark.
function thinLabels() {
  const centres = all(".centre:not(.away)");
  centres.forEach((centre) => centre.classList.remove("crowded"));
  const kept = [];
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const crowded = centres.filter((centre) => {
    const box = centre.getBoundingClientRect();
    if (kept.some((other) => overlap(box, other))) return true;
    kept.push(box);
    return false;
  });
  // So many labels would hide the rows.
  const room = (stage.offsetWidth * stage.offsetHeight * view.zoom ** 2) / 2500;
  (centres.length > room ? centres : crowded).forEach((centre) => centre.classList.add("crowded"));
}

// Split i makes the nodes 2i + 1 and 2i + 2, so a level of k groups has those up to 2k − 2.
function showLevel(k) {
  stopPointing();
  level = k;
  shown = [];
  colours.forEach((_, node) => shown.push(node <= 2 * k - 2 ? node : shown[splits[(node - 1) >> 1]]));
  const present = new Set(leaves.map((leaf) => shown[leaf]));
  const order = k === leaves.length ? leaves : ranking.filter((node) => present.has(node));
  labels = new Map(order.map((node, group) => [node, k === leaves.length ? names[group] : `${group + 1}`]));
  for (const mark of marks) {
    const node = +mark.dataset.node;
    mark.dataset.colour = colours[shown[node]];
    if (mark.matches(".area, .centre")) mark.classList.toggle("away", !present.has(node));
    if (mark.matches(".centre")) mark.textContent = labels.get(node) ?? "";
    if (mark.matches(".link")) mark.classList.toggle("cut", shown[node] !== shown[mark.dataset.other]);
  }
  all(".branch").forEach((branch) => branch.classList.toggle("later", branch.dataset.branch > 2 * k - 2));
  for (const line of all(".level")) {
    line.setAttribute("transform", `translate(${(k - line.dataset.k) * line.dataset.step})`);
  }
  document.querySelector("#levels output").textContent = `${k} of ${leaves.length} groups`;
  thinLabels();
}

function showView(left, top) {
  const inside = (edge) => Math.max(0, Math.min(edge, 1 - 1 / view.zoom));
  Object.assign(view, { left: inside(left), top: inside(top) });
  drawing.setAttribute("viewBox", [view.left * width, view.top * height, width / view.zoom, height / view.zoom].join(" "));
  for (const [name, value] of Object.entries(view)) stage.style.setProperty(`--${name}`, value);
}

// Keeps the place at (x, y), as shares of the picture, where it is.
function zoomBy(factor, x, y) {
  const before = view.zoom;
  view.zoom = Math.max(1, Math.min(before * factor, MOST_ZOOM));
  const step = 1 / before - 1 / view.zoom;
  showView(view.left + x * step, view.top + y * step);
  stage.classList.toggle("zoomed", view.zoom > 1);
  all("#zoom button").forEach((button) => (button.disabled = view.zoom === (button.dataset.factor > 1 ? MOST_ZOOM : 1)));
  all("#scale").forEach((scale) => (scale.textContent = `${scale.dataset.km / view.zoom} km`));
  thinLabels();
}

function allowZooming() {
  all("#zoom button").forEach((button) => button.addEventListener("click", () => zoomBy(button.dataset.factor, 0.5, 0.5)));
  const shares = (event) => {
    const box = drawing.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  };
  stage.addEventListener("dblclick", (event) => zoomBy(2, ...shares(event)));
  let grip;
  stage.addEventListener("pointerdown", (event) => (grip = shares(event)));
  stage.addEventListener("pointermove", (event) => {
    const [from, to] = [grip, shares(event)];
    grip = event.buttons && from ? to : undefined;
    if (grip) showView(view.left + (from[0] - to[0]) / view.zoom, view.top + (from[1] - to[1]) / view.zoom);
  });
  zoomBy(1, 0, 0);
}

document.addEventListener("pointermove", point);
document.addEventListener("pointerdown", point);
document.documentElement.addEventListener("mouseleave", stopPointing);
addEventListener("scroll", () => (tip.hidden = true));
addEventListener("beforeprint", stopPointing);
new ResizeObserver(thinLabels).observe(stage);
all(".hint, #zoom, #levels").forEach((control) => (control.hidden = false));
if (document.getElementById("zoom")) allowZooming();
for (const slider of all("#levels input")) {
  slider.addEventListener("input", () => showLevel(slider.valueAsNumber));
  showLevel(slider.valueAsNumber);
}
