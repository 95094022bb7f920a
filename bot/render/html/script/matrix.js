// The heat map, of jobs or of one test's results. An entry is {job, status, seconds, isTimed}.
// One that `isMinor`, such as a build job on a test's map, counts only in a cell that has no other.

const MOST_CELLS = 4000;
const NO_AXIS = "none";
const PLACES = { rows: "Rows", columns: "Columns", groups: "Column groups" };
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

class HeatMap {
  #choices = {};
  #cue = element("p", { class: "note cue" });
  #grid = element("div", { class: "scroll", keydown: moveBetweenCells, scroll: () => this.#showCue() });
  #legend = element("p", { class: "note legend" });
  #detail = element("div", { class: "detail" });

  /** `layout` names the axes that it opens with. */
  constructor(state, axes, layout, entries, metric = "outcome") {
    Object.assign(this, { state, axes, layout: chosenLayout(state, axes, layout) });
    this.metric = state.get("show") ?? metric;
    this.entries = entries.filter(hasAxes);
    const options = [[NO_AXIS, "none"], ...axes.map((axis) => [axis.name, axis.title])];
    for (const [place, label] of Object.entries(PLACES)) {
      this.#choices[place] = choice(label, options, this.layout[place], (name) => this.#place(name, place));
    }
    const show = (chosen) => {
      state.set({ show: (this.metric = chosen) });
      this.#draw();
    };
    const { rows, columns, groups } = this.#choices;
    const metrics = choice("Show", [["outcome", "outcome"], ["time", "time"]], this.metric, show);
    const bar = controls(rows, columns, axes.length > 2 && groups, metrics);
    this.node = element("div", {}, bar, this.#cue, this.#grid, this.#legend, outside(entries), this.#detail);
    this.#draw();
    new ResizeObserver(() => this.#scrollToFailure()).observe(this.#grid);
  }

  /** An axis that already has a place swaps with the one that it replaces. */
  #place(name, place) {
    const taken = Object.keys(PLACES).find((other) => name !== NO_AXIS && this.layout[other] === name);
    if (taken) this.#choices[taken].control.value = this.layout[taken] = this.layout[place];
    this.layout[place] = name;
    this.state.set({ ...this.layout, cell: null });
    this.#draw();
    this.#scrollToFailure();
  }

  #draw() {
    const position = (place) => this.axes.findIndex((axis) => axis.name === this.layout[place]);
    const down = this.#places([position("rows")]);
    const across = this.#places([position("groups"), position("columns")]);
    fill(this.#detail);
    if (down.length * across.length > MOST_CELLS) {
      fill(this.#legend, `These axes give more than ${counted(MOST_CELLS, "cell")}. Choose others.`);
      return fill(this.#grid);
    }
    const cells = down.map((row) => across.map((column) => makeCell(row, column)));
    const filled = cells.flat().filter((cell) => cell.entries.length);
    const heat = heatScale(filled.map((cell) => cell.tally.mean));
    filled.forEach((cell) => (cell.button = this.#button(cell, heat)));
    const line = (row, index) => {
      const data = cells[index].map((cell) => element("td", {}, cell.button));
      return element("tr", {}, element("th", { scope: "row" }, row.labels[0]), data);
    };
    const body = element("tbody", {}, down.map(line));
    const style = { "--columns": across.length };
    fill(this.#grid, element("table", { class: "heat", style }, heading(across), body));
    const chosen = filled.find((cell) => cell.title === this.state.get("cell"));
    (chosen ?? filled[0]).button.tabIndex = 0;
    if (chosen) this.#list(chosen);
    this.#explain(filled);
  }

  /** A wide map opens with the chosen cell, or a failed one, in sight. */
  #scrollToFailure() {
    const cell = this.#grid.querySelector("[aria-pressed=true]") ?? this.#grid.querySelector(".failed");
    const hidden = cell ? cell.getBoundingClientRect().right - this.#grid.getBoundingClientRect().right : 0;
    if (hidden > 0) this.#grid.scrollLeft += hidden + cell.offsetWidth / 2;
    this.#showCue();
  }

  /** Says what lies past either edge. */
  #showCue() {
    const left = this.#grid.querySelector("[scope=row]")?.getBoundingClientRect().right;
    const { right } = this.#grid.getBoundingClientRect();
    const cells = [...this.#grid.querySelectorAll("button")].map((cell) => {
      const box = cell.getBoundingClientRect();
      return { middle: box.left + box.width / 2, failed: cell.matches(".failed") };
    });
    const side = (hidden, wording) => {
      const failed = hidden.filter((cell) => cell.failed).length;
      const text = `${hidden.length} more${failed ? `, ${failed} failed` : ""}`;
      return element("span", { class: failed ? "failed" : null }, hidden.length && wording(text));
    };
    fill(
      this.#cue,
      this.#grid.scrollWidth > this.#grid.clientWidth && [
        side(cells.filter((cell) => cell.middle < left), (text) => `← ${text}`),
        side(cells.filter((cell) => cell.middle > right), (text) => `${text} →`),
      ],
    );
  }

  /** The combinations of values that occur on these axes, in order. */
  #places(axes) {
    const valuesOf = (entry) => axes.map((axis) => entry.job.axes[axis] ?? Infinity);
    const places = [...Map.groupBy(this.entries, (entry) => valuesOf(entry).join()).values()].map((found) => {
      const values = valuesOf(found[0]);
      const label = (axis, at) => (axis < 0 ? "" : (this.axes[axis].values[values[at]] ?? "not stated"));
      return { values, labels: axes.map(label), entries: found, members: new Set(found) };
    });
    return places.sort((a, b) => a.values[0] - b.values[0] || a.values[1] - b.values[1] || 0);
  }

  #button(cell, heat) {
    const { tally } = cell;
    const share = tally.statuses.length > 1 ? `${tally.counts[tally.worst]}/` : "";
    const outcomes = tally.statuses.map((status) => tally.phrase(status)).join(", ");
    const time = tally.timed ? `, ${duration(tally.mean)}` : "";
    const summary = `${cell.title}: ${outcomes}${time}`;
    const click = () => this.#open(cell);
    const attributes = { tabindex: -1, title: summary, "aria-label": summary, "aria-pressed": false, click };
    if (this.metric === "time" && tally.timed) {
      const kind = tally.worst === "failed" ? `time ${statusClass("failed")}` : "time";
      const look = { class: kind, style: { "--heat": heat(tally.mean) } };
      return element("button", { ...attributes, ...look }, shortDuration(tally.mean));
    }
    const text = this.metric !== "time" && tally.size > 1 && `${share}${tally.size}`;
    return element("button", { ...attributes, class: statusClass(tally.worst) }, text);
  }

  #explain(cells) {
    const signed = cells.filter((cell) => cell.button.matches(".status"));
    const shown = STATUSES.filter((status) => signed.some((cell) => cell.tally.worst === status));
    const times = this.metric === "time" && "Mean time, without what failed, was stopped or never started.";
    const sentences = [times, "Choose a cell to list its jobs."].map((text) => text && element("span", {}, text));
    fill(this.#legend, shown.map((status) => badge(status)), sentences);
  }

  #open(cell) {
    this.#close();
    this.state.set({ cell: cell.title });
    this.#list(cell);
    cell.button.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #close() {
    this.#grid.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
    this.state.set({ cell: null });
    fill(this.#detail);
  }

  /** The list sticks to the bottom of the window, so it is in sight however tall the map is. */
  #list(cell) {
    cell.button.setAttribute("aria-pressed", true);
    const close = () => {
      this.#close();
      cell.button.focus();
    };
    const header = element("header", {}, element("h4", {}, cell.title), button("Close", close));
    fill(this.#detail, header, entryTable(this.state.of("cell"), cell.entries));
  }
}

/** The axes that the address names, where the run has them. No axis gets two places. */
function chosenLayout(state, axes, usual) {
  const free = new Set(axes.map((axis) => axis.name));
  const take = (place) => {
    const name = state.get(place) ?? usual[place];
    return [place, free.delete(name) ? name : NO_AXIS];
  };
  return Object.fromEntries(Object.keys(PLACES).map(take));
}

function hasAxes(entry) {
  return entry.job.axes.some((value) => value != null);
}

function outside(entries) {
  const tally = new Tally();
  entries.filter((entry) => !hasAxes(entry)).forEach((entry) => tally.add(entry.status));
  return tally.size && element("p", { class: "note" }, "Outside the matrix: ", tally.badges());
}

/** From 0 to 1. Times that differ by less than half do not get the whole range, as they are alike. */
function heatScale(times) {
  const known = times.filter((time) => time != null);
  const longest = Math.max(0, ...known);
  const shortest = Math.min(longest / 2, ...known);
  return (time) => (time == null || !longest ? 0 : (time - shortest) / (longest - shortest));
}

function makeCell(row, column) {
  const entries = row.entries.filter((entry) => column.members.has(entry));
  const tally = new Tally();
  const telling = entries.filter((entry) => !entry.isMinor);
  for (const { status, seconds, isTimed } of telling.length ? telling : entries) {
    tally.add(status, isTimed ? seconds : null);
  }
  const title = [...row.labels, ...column.labels].filter(Boolean).join(", ") || "All jobs";
  return { entries, tally, title };
}

function heading(across) {
  const groups = [...Map.groupBy(across, (column) => column.values[0]).values()];
  const group = (columns) =>
    element("th", { scope: "colgroup", colspan: columns.length }, columns[0].labels[0]);
  const line = (headers) => element("tr", {}, element("td"), headers);
  return element(
    "thead",
    {},
    across[0].labels[0] && line(groups.map(group)),
    across[0].labels[1] && line(across.map((column) => element("th", { scope: "col" }, column.labels[1]))),
  );
}

/** The map is one stop for the Tab key; the arrow keys move inside it, over any empty cells. */
function moveBetweenCells(event) {
  const [down, across] = ARROWS[event.key] ?? [];
  let cell = event.target.closest("td");
  if (!(down || across) || !cell) return;
  event.preventDefault();
  const { rows } = cell.closest("table");
  const buttons = [...event.currentTarget.querySelectorAll("button")];
  // Sideways goes on into the next row, so that a cell with no neighbour can be reached too.
  let next = across ? buttons[buttons.indexOf(event.target) + across] : null;
  while (down && cell && !next) {
    cell = rows[cell.parentNode.rowIndex + down]?.cells[cell.cellIndex];
    next = cell?.querySelector("button");
  }
  if (!next) return;
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}

function entryTable(state, entries) {
  const columns = [JOB_COLUMN, { ...STATUS_COLUMN, first: true }, timeColumn("Time", (entry) => entry.seconds)];
  return new PagedTable(state, "job", columns, entries, { shortPage: 10 }).node;
}

function matrixSection(run, state) {
  if (!run.axes.length) return null;
  const entries = run.jobs.filter((job) => job.kind === "job").map(jobEntry);
  const metric = entries.every((entry) => entry.status === "unknown") ? "time" : "outcome";
  return new HeatMap(state, run.axes, run.layout, entries, metric).node;
}

function jobEntry(job) {
  return { job, status: job.status, seconds: job.seconds, isTimed: !job.cut_short };
}
