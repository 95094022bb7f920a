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

/** A labelled drop-down. `options` are [value, text] pairs. */
function choice(label, options, change, chosen = options[0][0]) {
  const select = element("select", { "aria-label": label }, options.map(([, text]) => new Option(text)));
  select.selectedIndex = options.findIndex(([value]) => value === chosen);
  select.addEventListener("change", () => change(options[select.selectedIndex][0]));
  return element("label", {}, label, select);
}

/** Gives `change` a test for lower-case text: it must hold every word typed. */
function searchBox(label, change) {
  const input = (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
    change((text) => words.every((word) => text.includes(word)));
  };
  const box = element("input", { type: "search", spellcheck: "false", autocapitalize: "off", input });
  return element("label", { class: "search" }, label, box);
}

function controls(...children) {
  return element("div", { class: "controls" }, ...children);
}

function note(text) {
  return element("p", { class: "note" }, text);
}

function jobLink(job) {
  return job.url ? element("a", { href: job.url }, job.name) : job.name;
}

function reveal(name, ...children) {
  const section = document.getElementById(name);
  section.append(...children.flat().filter(Boolean));
  section.hidden = document.querySelector(`nav a[href="#${name}"]`).hidden = false;
}
