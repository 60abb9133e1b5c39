// Paper gets the whole report: the whole map, every list open and every column of every table.
let onScreen;

addEventListener("beforeprint", () => {
  if (onScreen) return;
  onScreen = { place: middleOfView(), selection: { ...selection }, closed: all("details:not([open])") };
  onScreen.closed.forEach((details) => (details.open = true));
  // Print styles do not apply yet, so this class gives the page its width on paper to place labels by.
  document.body.classList.add("paper");
  select(undefined);
  fitStage(WHOLE);
  for (const table of all(".scroll > table")) {
    table.style.zoom = Math.min(1, table.parentNode.clientWidth / table.offsetWidth);
  }
});

addEventListener("afterprint", () => {
  if (!onScreen) return;
  onScreen.closed.forEach((details) => (details.open = false));
  all(".scroll > table").forEach((table) => (table.style.zoom = ""));
  document.body.classList.remove("paper");
  select(onScreen.selection.node, onScreen.selection.rows);
  fitStage(onScreen.place);
  onScreen = undefined;
});
