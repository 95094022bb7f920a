// Builds elements. Strings only ever become text nodes, so nothing in the data can turn into markup.

/** The width at which the style sheet folds tables. */
const NARROW = matchMedia("(max-width: 48rem)").matches;

function element(name, attributes = {}, ...children) {
  const node = name.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", name.slice(4))
    : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else if (key === "style") Object.entries(value).forEach((entry) => node.style.setProperty(...entry));
    else if (value != null) node.setAttribute(key, value);
  }
  fill(node, ...children);
  return node;
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
}

/** A labelled drop-down. `options` are [value, text] pairs, and the first stands in for an unknown value. */
function choice(label, options, chosen, change) {
  const attributes = { "aria-label": label, change: (event) => change(event.target.value) };
  const select = element("select", attributes, options.map(([value, text]) => new Option(text, value)));
  select.selectedIndex = Math.max(0, options.findIndex(([value]) => value === chosen));
  return element("label", {}, label, select);
}

function searchBox(label, value, change) {
  const input = (event) => change(event.target.value);
  const box = element("input", { type: "search", spellcheck: "false", autocapitalize: "off", value, input });
  return element("label", { class: "search" }, label, box);
}

function searchWords(search) {
  return (search ?? "").toLowerCase().split(/\s+/).filter(Boolean);
}

function button(label, click) {
  return element("button", { click }, label);
}

function controls(...children) {
  return element("div", { class: "controls" }, ...children);
}

function note(text) {
  return element("p", { class: "note" }, text);
}

function small(text) {
  return text && element("small", {}, text);
}

function jobLink(job) {
  return job.url ? element("a", { href: job.url }, job.name) : job.name;
}

/** Fills a section. One with no content stays hidden. */
function reveal(id, content) {
  if (!content) return;
  const section = document.getElementById(id);
  fill(section, section.querySelector("h2"), content);
  section.hidden = document.querySelector(`nav a[href="#${id}"]`).hidden = false;
}
