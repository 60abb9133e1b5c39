// Shows the controls, which do nothing without a script, and draws what depends on the stage's size.
function annotate() {
  // A hidden frame has no size yet.
  if (view.width === 0) return;
  if (facts.map) drawScale();
  markSelection();
  placeLabels();
  if (facts.map) drawTowns();
}

on("view level selection", annotate);
document.body.classList.add("scripted");
stage.tabIndex = 0;
fitStage();
listGroups();
new ResizeObserver(() => fitStage()).observe(stage);
