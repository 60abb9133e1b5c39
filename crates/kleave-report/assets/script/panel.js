// The list beside the picture: the groups, one group's rows, the rows at a place, or what a search found.
const [searchBox, list] = [one("#search"), one("#list")];
const ITEMS_AT_ONCE = 200;

// An entry is a function that makes its item, so that long lists cost only what is shown of them.
function item(node, name, note, choose) {
  const swatch = element("i", { className: "swatch" });
  const button = element("button", { type: "button", tabIndex: -1 }, swatch, element("b", {}, ...name), " ");
  button.append(element("small", {}, note));
  if (node !== undefined) Object.assign(button.dataset, { node, colour: facts.colours[node] ?? "none" });
  button.addEventListener("click", () => {
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    button.setAttribute("aria-current", "true");
    choose();
  });
  return element("li", {}, button);
}

const sizeOf = (node) => (node === LEFT_OUT ? facts.leftOut : facts.sizes[node]);

const groupEntry = (node) => () => {
  const key = element("span", { className: "key", hidden: !isNamed() || node === LEFT_OUT });
  key.dataset.key = level.numbers.get(node);
  const made = item(node, [key, titleOf(node)], counted(sizeOf(node), "row"), () => {
    listGroup(node);
    frame(rowsOf(node));
    focusItem(list.querySelector("button") ?? one("#back"));
  });
  made.className = "group";
  return made;
};

const rowEntry = (row, withGroup) => () => {
  const note = [withGroup && titleOf(holder(row.leaf)), row.note].filter(Boolean).join(" · ");
  return item(holder(row.leaf), [row.name], note, () => {
    select(selection.node, [row]);
    approach(row);
  });
};

const townEntry = (town) => () => item(undefined, [town.name], "Town", () => visit(town));

function extendList(entries) {
  list.append(...entries.slice(0, ITEMS_AT_ONCE).map((entry) => entry()));
  const rest = entries.slice(ITEMS_AT_ONCE);
  if (rest.length === 0) return;
  const more = item(undefined, ["Show more"], `${count(rest.length)} left`, () => {
    extendList(rest);
    focusItem(more.nextElementSibling.firstChild);
    more.remove();
  });
  list.append(more);
}

function showList(heading, note, entries, isHome = false) {
  one("#status b").textContent = heading;
  one("#status small").textContent = note;
  one("#back").hidden = isHome;
  list.replaceChildren();
  extendList(entries);
  list.scrollTop = 0;
  list.querySelector("button")?.setAttribute("tabindex", 0);
}

// The list is one stop for the Tab key; the arrows move within it.
function focusItem(button) {
  list.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
  button.tabIndex = 0;
  button.focus({ preventScroll: true });
  const [box, port] = [button, list].map((part) => part.getBoundingClientRect());
  if (list.contains(button))
    list.scrollTop += Math.min(box.top - port.top, Math.max(box.bottom - port.bottom, 0));
}

function listGroups() {
  searchBox.value = "";
  select(undefined);
  const nodes = facts.leftOut > 0 ? [...level.nodes, LEFT_OUT] : level.nodes;
  showList(counted(level.nodes.length, "group"), "", nodes.map(groupEntry), true);
}

function listGroup(node) {
  searchBox.value = "";
  select(node);
  const members = rowsOf(node).sort(byName);
  const sample =
    members.length < sizeOf(node) ? `. Only the ${count(members.length)} in the sample are listed.` : "";
  showList(
    titleOf(node),
    noteOn(node) + sample,
    members.map((row) => rowEntry(row, false)),
  );
}

function listPlace(found) {
  searchBox.value = "";
  select(undefined, found);
  const groups = [...new Set(found.map((row) => holder(row.leaf)))];
  const heading = found.length === 1 ? found[0].name : `${counted(found.length, "row")} at this place`;
  showList(heading, "", [...found.sort(byName).map((row) => rowEntry(row, true)), ...groups.map(groupEntry)]);
}

function listMatches() {
  if (searchBox.value.trim() === "") return listGroups();
  select(undefined);
  const found = search(searchBox.value);
  const entries = [
    ...found.groups.map(({ node }) => groupEntry(node)),
    ...found.rows.map((row) => rowEntry(row, true)),
    ...found.towns.map(townEntry),
  ];
  const sample = `Search covers only a sample: ${count(rows.length)} of the ${counted(facts.allRows, "row")}.`;
  const notes = [
    rows.length < facts.allRows && sample,
    found.rows.length === 0 && one("#naming")?.textContent,
  ];
  showList(
    `${entries.length > 0 ? count(entries.length) : "Nothing"} found`,
    notes.filter(Boolean).join(" "),
    entries,
  );
}

searchBox.addEventListener("input", listMatches);
one("#back").addEventListener("click", () => {
  listGroups();
  lookAt(WHOLE);
  focusItem(list.querySelector("button"));
});
on("level", listGroups);
