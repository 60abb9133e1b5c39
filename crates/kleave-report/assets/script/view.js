// The part of the drawing that the stage shows. d3-zoom turns wheel, drag, pinch and double tap into it.
const MOST_ZOOM = 1024;
// The stage's size in pixels, the drawing's point at its top left, and pixels to a unit of the drawing.
const view = { width: 0, height: 0, left: 0, top: 0, scale: 1, zoom: 1 };
const WHOLE = { x: facts.width / 2, y: facts.height / 2, zoom: 1 };

const toStage = ({ x, y }) => ({ x: (x - view.left) * view.scale, y: (y - view.top) * view.scale });
const toDrawing = ({ x, y }) => ({ x: view.left + x / view.scale, y: view.top + y / view.scale });
const isOnStage = ({ x, y }) => x >= 0 && y >= 0 && x <= view.width && y <= view.height;
const middleOfView = () => ({ ...toDrawing({ x: view.width / 2, y: view.height / 2 }), zoom: view.zoom });

// Unzoomed, the drawing fills the stage's width and lies in the middle of its height.
const wholeScale = () => view.width / facts.width;
const wholeTop = () => WHOLE.y - view.height / 2 / wholeScale();

const gestures = d3
  .zoom()
  .scaleExtent([1, MOST_ZOOM])
  .clickDistance(4)
  // Until the map is zoomed, one finger scrolls the page.
  .filter((event) => !event.button && !(event.touches?.length === 1 && view.zoom === 1))
  .on("zoom", ({ transform }) => showView(transform));

function showView({ x, y, k }) {
  view.zoom = k;
  view.scale = wholeScale() * k;
  view.left = -x / view.scale;
  view.top = wholeTop() - y / view.scale;
  const box = [view.left, view.top, view.width / view.scale, view.height / view.scale];
  stage.querySelector("svg").setAttribute("viewBox", box.join(" "));
  one("#overlay").setAttribute("viewBox", `0 0 ${view.width} ${view.height}`);
  stage.classList.toggle("zoomed", k > 1);
  // Dots grow a little as they move apart.
  stage.style.setProperty("--growth", Math.min(k ** 0.25, 2).toFixed(1));
  for (const button of all("#zoom button")) {
    // Not `disabled`, which would drop the keyboard's focus.
    button.setAttribute("aria-disabled", k === (button.dataset.factor > 1 ? MOST_ZOOM : 1));
  }
  moveTicks();
  emit("view");
}

function moveTicks() {
  for (const tick of all("#picture .tick")) {
    const share = (tick.dataset.share ??= parseFloat(tick.style.getPropertyValue("--at")) / 100);
    const { x, y } = toStage({ x: share * facts.width, y: (1 - share) * facts.height });
    const at = tick.matches(".x") ? x / view.width : 1 - y / view.height;
    tick.style.setProperty("--at", `${100 * at}%`);
    tick.hidden = at < -0.005 || at > 1.005;
  }
}

function lookAt({ x, y, zoom }) {
  const k = clamp(zoom, 1, MOST_ZOOM);
  const offset = (size, place) => clamp(size / 2 - place * wholeScale() * k, size * (1 - k), 0);
  const transform = d3.zoomIdentity.translate(offset(view.width, x), offset(view.height, y - wholeTop()));
  d3.select(stage).call(gestures.transform, transform.scale(k));
}

// Shows these points of the drawing as large as they fit.
function frame(points) {
  if (points.length === 0) return;
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) =>
    [1, -1].map((sign) => least(points, (point) => sign * point[axis])[axis]),
  );
  const scale = 0.8 * Math.min(view.width / (right - left), view.height / (bottom - top));
  lookAt({
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    zoom: Math.min(scale / wholeScale(), MOST_ZOOM / 16),
  });
}

// A chosen row in view stays where it is.
function zoomBy(factor) {
  const fixed = selection.rows.map(toStage).find(isOnStage);
  d3.select(stage).call(gestures.scaleBy, +factor, fixed && [fixed.x, fixed.y]);
}

const panBy = (x, y) => d3.select(stage).call(gestures.translateBy, x / view.zoom, y / view.zoom);

// Takes the stage's present size, and keeps the same place in its middle.
function fitStage(place = view.width ? middleOfView() : WHOLE) {
  if (stage.clientWidth === 0) return;
  Object.assign(view, { width: stage.clientWidth, height: stage.clientHeight });
  const extent = [
    [0, 0],
    [view.width, view.height],
  ];
  gestures.extent(extent).translateExtent(extent);
  lookAt(place);
}

d3.select(stage).call(gestures);
all("#zoom button").forEach((button) =>
  button.addEventListener("click", () => zoomBy(button.dataset.factor)),
);
