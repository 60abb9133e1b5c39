// Shows the controls, which do nothing without a script, and draws what depends on the stage's size.
function annotate() {
  if (facts.map) drawScale();
  placeLabels();
  if (facts.map) drawTowns();
}

on("view level", annotate);
document.body.classList.add("scripted");
stage.tabIndex = 0;
listGroups();
fitStage();
new ResizeObserver(() => fitStage()).observe(stage);
