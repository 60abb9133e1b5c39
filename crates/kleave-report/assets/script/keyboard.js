// The keys of the picture, the search box and the list.
const PAN_PIXELS = 60;

function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

function chooseMiddleRow() {
  const middle = middleOfView();
  const nearest = least(rows, (row) => apart(row, middle));
  listPlace(rowsAt(nearest));
  if (!isOnStage(toStage(nearest))) lookAt({ ...nearest, zoom: view.zoom });
}

onKeys(stage, {
  ArrowLeft: () => panBy(PAN_PIXELS, 0),
  ArrowRight: () => panBy(-PAN_PIXELS, 0),
  ArrowUp: () => panBy(0, PAN_PIXELS),
  ArrowDown: () => panBy(0, -PAN_PIXELS),
  "+": () => zoomBy(2),
  "=": () => zoomBy(2),
  "-": () => zoomBy(0.5),
  0: () => lookAt(WHOLE),
  Enter: chooseMiddleRow,
  Escape: listGroups,
});

function stepInList(neighbour, atEnd) {
  const button = neighbour?.firstChild;
  if (!button) return atEnd?.focus();
  focusItem(button);
  light(button.dataset.node === undefined ? undefined : +button.dataset.node);
}

onKeys(searchBox, {
  ArrowDown: () => stepInList(list.firstChild),
  Enter: () => list.querySelector("button")?.click(),
  Escape: listGroups,
});

onKeys(list, {
  ArrowDown: ({ target }) => stepInList(target.parentNode.nextSibling),
  ArrowUp: ({ target }) => stepInList(target.parentNode.previousSibling, searchBox),
  Home: () => stepInList(list.firstChild),
  End: () => stepInList(list.lastChild),
  Escape: () => one("#back").click(),
});
