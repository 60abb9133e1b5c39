// What the page knows, and the helpers that its scripts share. They run as one script, in the order that
// src/page/document.rs lists them. Text from the data reaches the document through textContent alone.
const facts = JSON.parse(document.getElementById("facts").textContent);
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const stage = one("#stage");

// A node is a group of the fit or, in a tree, a union of them. Rows with no group have this one.
const LEFT_OUT = -1;

// The rows that are drawn. Their places are read from the paths, to spare the page a second copy.
const rows = all(".dots")
  .flatMap((path) =>
    [...path.getAttribute("d").matchAll(/(-?\d+) (-?\d+)/g)].map(([, x, y]) => [+x, +y, +path.dataset.node]),
  )
  .map(([x, y, leaf], index) => ({ x, y, leaf, name: facts.rowNames[index], note: facts.rowNotes[index] }));

// The events are "level", "view" and "selection".
const events = new EventTarget();
const on = (names, listener) => names.split(" ").forEach((name) => events.addEventListener(name, listener));
const emit = (name) => events.dispatchEvent(new Event(name));

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const count = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const least = (items, score) =>
  items.reduce((best, item) => (score(item) < score(best) ? item : best), items[0]);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}
