// What lies under the mouse or a finger: pointing at it gives a tip, and a click or tap chooses it.
const tip = one("#tip");
const MOST_ROWS_IN_TIP = 8;

function rowsUnder(event) {
  const own = rows[event.target.dataset.row];
  if (own) return [own];
  const box = stage.getBoundingClientRect();
  const point = toDrawing({
    x: event.clientX - box.left - stage.clientLeft,
    y: event.clientY - box.top - stage.clientTop,
  });
  const nearest = least(rows, (row) => apart(row, point));
  const reach = event.pointerType === "touch" ? 16 : 8;
  return nearest && apart(nearest, point) * view.scale <= reach ? rowsAt(nearest) : [];
}

function nodeUnder(event) {
  const node = event.target.closest("[data-node]")?.dataset.node;
  return node === undefined ? undefined : holder(node);
}

function describeRows(found) {
  if (found.length === 1) return [found[0].name, found[0].note, titleOf(holder(found[0].leaf))];
  const named = found.sort(byName).slice(0, MOST_ROWS_IN_TIP);
  const rest = found.length - named.length;
  return [
    `${counted(found.length, "row")} at this place`,
    ...named.map((row) => `${row.name} · ${titleOf(holder(row.leaf))}`),
    rest > 0 && `and ${count(rest)} more, which a click lists`,
  ];
}

function showTip(lines, { clientX, clientY }) {
  tip.replaceChildren(...lines.filter(Boolean).map((line) => element("div", {}, line)));
  tip.hidden = lines.length === 0;
  const above = clientY - tip.offsetHeight - 16;
  tip.style.left = `${clamp(clientX + 12, 6, document.documentElement.clientWidth - tip.offsetWidth - 6)}px`;
  tip.style.top = `${above < 0 ? clientY + 20 : above}px`;
}

function point(event) {
  if (!stage.contains(event.target)) {
    tip.hidden = true;
    return light(nodeUnder(event));
  }
  const [found, node] = [rowsUnder(event), nodeUnder(event)];
  const ofGroup = node === undefined ? [] : [titleOf(node), noteOn(node)];
  const isLabel = event.target.matches(".centre");
  if (isLabel && found.length > 0) {
    ofGroup.push(
      `Under the label: ${describeRows(found)
        .slice(0, found.length > 1 ? undefined : 1)
        .filter(Boolean)
        .join("; ")}`,
    );
  }
  const isOnRows = found.length > 0 && !isLabel;
  light(isOnRows ? holder(found[0].leaf) : node);
  showTip(isOnRows ? describeRows(found) : ofGroup, event);
}

function stopPointing() {
  light();
  tip.hidden = true;
}

// Not every browser says what kind of pointer made a click.
let pointerType;
stage.addEventListener("pointerdown", (event) => (pointerType = event.pointerType));
stage.addEventListener("click", ({ target, clientX, clientY }) => {
  const event = { target, clientX, clientY, pointerType };
  const [found, node] = [target.matches(".centre") ? [] : rowsUnder(event), nodeUnder(event)];
  if (found.length > 0) listPlace(found);
  else if (node !== undefined) listGroup(node);
  else listGroups();
  if (pointerType === "touch") point(event);
});

// A group's name in a table or on a card leads to it in the picture.
document.addEventListener("click", (event) => {
  if (!event.target.matches("[data-node] .name")) return;
  listGroup(nodeUnder(event));
  frame(rowsOf(selection.node));
  one("#picture").scrollIntoView();
});

document.addEventListener(
  "pointermove",
  (event) => event.pointerType !== "touch" && !event.buttons && point(event),
);
document.documentElement.addEventListener("mouseleave", stopPointing);
addEventListener("scroll", () => (tip.hidden = true));
on("view level", stopPointing);
