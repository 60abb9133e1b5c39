// The groups on show: those of the fit, or the level of its tree that the slider chooses.
const level = {
  isFinal: true,
  // The nodes on show, in the order of their numbers.
  nodes: facts.leaves,
  numbers: new Map(facts.leaves.map((leaf, group) => [leaf, group + 1])),
  // For each node, the one on show that holds it.
  holders: facts.colours.map((_, node) => node),
};

const holder = (node) => level.holders[node] ?? LEFT_OUT;
const isNamed = () => level.isFinal && facts.names !== null;
const nameOf = (node) =>
  isNamed() ? facts.names[level.numbers.get(node) - 1] : `${level.numbers.get(node)}`;

function titleOf(node) {
  if (node === LEFT_OUT) return "Left out";
  if (isNamed()) return nameOf(node);
  return `Group ${nameOf(node)}${level.isFinal ? "" : ` of ${level.nodes.length}`}`;
}

// Split i makes the nodes 2i + 1 and 2i + 2, so a level of k groups has those up to 2k − 2.
const parentOf = (node) => facts.splits[(node - 1) >> 1];

function cutTree(k) {
  level.isFinal = k === facts.leaves.length;
  level.holders.forEach(
    (_, node) => (level.holders[node] = node <= 2 * k - 2 ? node : holder(parentOf(node))),
  );
  const present = new Set(facts.leaves.map(holder));
  level.nodes = level.isFinal ? facts.leaves : facts.ranking.filter((node) => present.has(node));
  level.numbers = new Map(level.nodes.map((node, group) => [node, group + 1]));
}

function repaintPicture() {
  for (const mark of stage.querySelectorAll("[data-colour]")) {
    const node = +mark.dataset.node;
    mark.dataset.colour = facts.colours[holder(node)];
    if (mark.matches(".area, .centre")) mark.classList.toggle("away", !level.numbers.has(node));
    if (mark.matches(".link")) mark.classList.toggle("cut", holder(node) !== holder(mark.dataset.other));
  }
}

// Tables and cards have an entry for every node, of which those on show are put in order.
function relistGroups() {
  for (const list of all("[data-groups]")) {
    const entries = [...list.querySelectorAll(":scope > [data-node]")];
    const number = (entry) => level.numbers.get(+entry.dataset.node);
    entries.forEach((entry) => entry.classList.toggle("away", !number(entry)));
    for (const entry of entries.filter(number).sort((a, b) => number(a) - number(b))) {
      entry.querySelector(".name")?.replaceChildren(nameOf(+entry.dataset.node));
      list.append(entry);
    }
  }
  // These parts say that they leave groups out, or tell of the fit's own limits.
  document.body.classList.toggle("coarse", !level.isFinal);
}

function rewriteFigures({ title, figures, findings, errorLeft, heaviest }) {
  one("h1").textContent = title;
  one(".figures").replaceChildren(
    ...figures.map(([value, meaning, isBad]) =>
      element("li", { className: isBad ? "broken" : "" }, element("b", {}, value), ` ${meaning}`),
    ),
  );
  one("#findings").replaceChildren(
    ...findings.flatMap(([heading, text]) => [element("dt", {}, heading), element("dd", {}, text)]),
  );
  one("#error-left").textContent = errorLeft;
  one("#groups table").style.setProperty("--heaviest", heaviest);
}

function remarkTree(k) {
  all(".branch").forEach((branch) => branch.classList.toggle("later", branch.dataset.branch > 2 * k - 2));
  for (const line of all(".level")) {
    line.setAttribute("transform", `translate(${(k - line.dataset.k) * line.dataset.step})`);
  }
  const descends = (node, from) => node === from || (node > from && descends(parentOf(node), from));
  for (const tip of all(".branches .tip")) {
    const node = holder(+tip.dataset.tip);
    tip.textContent =
      level.numbers.get(node) ?? `×${level.nodes.filter((other) => descends(other, node)).length}`;
  }
}

function showLevel(slider) {
  const figures = facts.levels[slider.valueAsNumber - 1];
  cutTree(figures.k);
  repaintPicture();
  relistGroups();
  rewriteFigures(figures);
  remarkTree(figures.k);
  const text = `${count(figures.k)} of ${counted(facts.leaves.length, "group")}`;
  one("#levels output").textContent = text;
  slider.setAttribute("aria-valuetext", text);
  emit("level");
}

one("#levels input")?.addEventListener("input", (event) => showLevel(event.target));
