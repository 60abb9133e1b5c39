// Finds groups, rows and towns by name, whatever the case and accents.
const plain = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{Diacritic}/gu, "")
    .toLowerCase();
const collator = new Intl.Collator("en", { numeric: true });
const byName = (a, b) => collator.compare(a.name, b.name);

// The things whose names hold every word of the query: whole names first, then whole words, then the rest.
function matches(query, things) {
  const words = plain(query).trim().split(/\s+/);
  const phrase = words.join(" ");
  const ranks = [[], [], []];
  for (const thing of things) {
    const name = (thing.plainName ??= plain(thing.name));
    if (!words.every((word) => name.includes(word))) continue;
    ranks[name === phrase ? 0 : ` ${name} `.includes(` ${phrase} `) ? 1 : 2].push(thing);
  }
  return ranks.flatMap((rank) => rank.sort(byName));
}

function search(query) {
  const groups = level.nodes.map((node) => ({
    node,
    name: isNamed() ? nameOf(node) : `Group ${nameOf(node)}`,
  }));
  return { groups: matches(query, groups), rows: matches(query, rows), towns: matches(query, towns) };
}
