// The heat map, of jobs or of one test's results. An entry is {job, status, seconds}.

const MOST_CELLS = 4000;
const NO_AXIS = null;
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

class HeatMap {
  #grid = element("div", { class: "scroll" });
  #legend = element("p", { class: "note legend" });
  #detail = element("div", { class: "detail" });

  /** `layout` holds the chosen axes. Maps share it, so a test opens as the reader last arranged one. */
  constructor(axes, layout, entries, metric = "outcome") {
    Object.assign(this, { axes, layout: { ...layout }, metric });
    this.entries = entries.filter(hasAxes);
    const options = [[NO_AXIS, "none"], ...axes.map((axis, index) => [index, axis.title])];
    const axisChoice = (label, place) => {
      const change = (axis) => {
        layout[place] = this.layout[place] = axis;
        this.#draw();
      };
      return choice(label, options, change, layout[place]);
    };
    const show = (chosen) => {
      this.metric = chosen;
      this.#draw();
    };
    const bar = controls(
      axisChoice("Rows", "rows"),
      axisChoice("Columns", "columns"),
      axes.length > 2 && axisChoice("Column groups", "groups"),
      choice("Show", [["outcome", "outcome"], ["time", "time"]], show, metric),
    );
    this.#grid.addEventListener("keydown", moveBetweenCells);
    this.node = element("div", {}, bar, this.#grid, this.#legend, outside(entries), this.#detail);
    this.#draw();
  }

  #draw() {
    const { rows, columns, groups } = this.layout;
    const down = this.#places([rows]);
    const across = this.#places([groups, columns]);
    fill(this.#detail);
    if (down.length * across.length > MOST_CELLS) {
      fill(this.#legend, `These axes give more than ${counted(MOST_CELLS, "cell")}. Choose others.`);
      return fill(this.#grid);
    }
    const cells = down.map((row) => across.map((column) => makeCell(row, column)));
    const filled = cells.flat().filter((cell) => cell.entries.length);
    const heat = heatScale(filled.map((cell) => cell.tally.mean));
    const line = (row, index) => {
      const data = cells[index].map((cell) => element("td", {}, this.#button(cell, heat)));
      return element("tr", {}, element("th", { scope: "row" }, row.labels[0]), data);
    };
    const body = element("tbody", {}, down.map(line));
    const style = { "--columns": across.length };
    fill(this.#grid, element("table", { class: "heat", style }, heading(across), body));
    body.querySelector("button").tabIndex = 0;
    this.#explain(filled);
  }

  /** The combinations of values that occur on these axes, in order. */
  #places(axes) {
    const valuesOf = (entry) => axes.map((axis) => entry.job.axes[axis] ?? Infinity);
    const places = [...Map.groupBy(this.entries, (entry) => valuesOf(entry).join()).values()].map((found) => {
      const values = valuesOf(found[0]);
      const label = (axis, at) => (axis === NO_AXIS ? "" : (this.axes[axis].values[values[at]] ?? "other"));
      return { values, labels: axes.map(label), entries: found, members: new Set(found) };
    });
    return places.sort((a, b) => a.values[0] - b.values[0] || a.values[1] - b.values[1] || 0);
  }

  #button(cell, heat) {
    if (!cell.entries.length) return null;
    const { tally } = cell;
    const share = tally.statuses.length > 1 ? `${tally.counts[tally.worst]}/` : "";
    const outcomes = tally.statuses.map((status) => tally.phrase(status)).join(", ");
    const time = tally.timed ? `, ${duration(tally.mean)}` : "";
    const summary = `${cell.title}: ${outcomes}${time}`;
    const click = (event) => this.#open(cell, event.target);
    const attributes = { tabindex: -1, title: summary, "aria-label": summary, "aria-pressed": false, click };
    const look =
      this.metric === "time"
        ? { class: "time", style: { "--heat": heat(tally.mean) } }
        : { class: `status ${tally.worst}` };
    const text = this.metric === "time" ? shortDuration(tally.mean) : tally.size > 1 && share + tally.size;
    return element("button", { ...attributes, ...look }, text ? String(text) : null);
  }

  #explain(cells) {
    const shown = STATUSES.filter((status) => cells.some((cell) => cell.tally.worst === status));
    const key =
      this.metric === "time"
        ? "Mean time, without what was skipped or cut short."
        : shown.map((status) => badge(status));
    fill(this.#legend, key, element("span", {}, "Choose a cell to list its jobs."));
  }

  #open(cell, button) {
    this.#grid.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
    button.setAttribute("aria-pressed", true);
    fill(this.#detail, element("h4", {}, cell.title), entryTable(cell.entries));
  }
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
  for (const { status, seconds } of entries) {
    tally.add(status, ["passed", "flaky", "unknown"].includes(status) ? seconds : null);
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

function entryTable(entries) {
  const time = timeColumn("Time", (entry) => entry.seconds);
  return new PagedTable("job", [JOB_COLUMN, { ...STATUS_COLUMN, first: true }, time], 10).show(entries).node;
}

function showMatrix(run) {
  if (!run.axes.length) return;
  const entries = run.jobs.filter((job) => job.kind === "job").map(jobEntry);
  const metric = entries.every((entry) => entry.status === "unknown") ? "time" : "outcome";
  reveal("matrix", new HeatMap(run.axes, run.layout, entries, metric).node);
}

function jobEntry(job) {
  return { job, status: job.status, seconds: job.seconds };
}
