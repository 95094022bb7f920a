// The reader's choices live in the address, as in `#tests&tests.search=sort`, so that a view can be shared.

class ViewState {
  /** The choices of one part of the page. `prefix` starts with the id of its section. */
  constructor(prefix) {
    this.prefix = prefix;
  }

  static get section() {
    return location.hash.slice(1).split("&")[0];
  }

  static get choices() {
    return new URLSearchParams(location.hash.split("&").slice(1).join("&"));
  }

  static address(section, choices = ViewState.choices) {
    return `#${section}${choices.size ? "&" : ""}${choices}`;
  }

  of(part) {
    return new ViewState(`${this.prefix}.${part}`);
  }

  get(key) {
    return ViewState.choices.get(`${this.prefix}.${key}`);
  }

  /** An empty value forgets the choice, with those of the part that has the same name. */
  set(values) {
    const { choices } = ViewState;
    for (const [key, value] of Object.entries(values)) {
      const name = `${this.prefix}.${key}`;
      const forgotten = [...choices.keys()].filter((other) => `${other}.`.startsWith(`${name}.`));
      if (value) choices.set(name, value);
      else forgotten.forEach((other) => choices.delete(other));
    }
    const address = ViewState.address(this.prefix.split(".")[0], choices);
    if (address !== location.hash) history.replaceState(history.state, "", address);
  }
}

/** Calls `draw` now and whenever the address changes, and then scrolls to where the reader was. */
function followAddress(draw) {
  const restore = () => {
    draw();
    const section = document.getElementById(ViewState.section);
    if (history.state) scrollTo(0, history.state.scrollY);
    else (section?.querySelector(".chosen:not(:empty)") ?? section)?.scrollIntoView();
  };
  const rememberPlace = () => history.replaceState({ scrollY }, "");
  history.scrollRestoration = "manual"; // The browser would scroll before the sections are filled.
  addEventListener("hashchange", restore);
  addEventListener("scrollend", rememberPlace);
  addEventListener("click", rememberPlace, { capture: true });
  for (const link of document.querySelectorAll("nav a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const section = link.getAttribute("href").slice(1);
      history.pushState(null, "", ViewState.address(section));
      document.getElementById(section).scrollIntoView();
    });
  }
  restore();
}
