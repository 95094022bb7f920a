// A sortable table that draws one page of its rows at a time.

const BY_NAME = new Intl.Collator("en", { numeric: true });
const LONG_PAGE = 5000;

/**
 * A column has a `title`, `cell(row)` and, if it sorts, `key(row)`. Its `kind` is a class for its cells;
 * "number" and "chart" sort largest first. The table starts sorted by the column marked `first`.
 * The leftmost column's key is the row's name.
 */
class PagedTable {
  #rows;
  #sorted = [];
  #kept = [];
  #keep;
  #body = element("tbody");
  #position = element("span", { role: "status" });
  #copy = button("Copy list", () => this.#copyNames());
  #all = button("", () => this.#change({ all: !this.state.get("all"), page: null }));
  #previous = button("Previous", () => this.#turn(-1));
  #next = button("Next", () => this.#turn(1));

  constructor(state, noun, columns, rows, { keep = () => true, shortPage = NARROW ? 10 : 20 } = {}) {
    Object.assign(this, { state, noun, columns: columns.filter(Boolean), shortPage });
    [this.#rows, this.#keep] = [rows, keep];
    this.headers = this.columns.map((column) => this.#header(column));
    const head = element("thead", {}, element("tr", {}, this.headers));
    const table = element("table", { class: "rows", "aria-label": `${noun}s` }, head, this.#body);
    // Above the rows, the buttons stay under the pointer whatever the rows' height.
    const buttons = [this.#copy, this.#all, this.#previous, this.#next];
    this.node = element("div", { class: "paged" }, element("div", { class: "pager" }, this.#position, buttons), table);
    this.#sort();
  }

  filter(keep) {
    this.#keep = keep;
    this.#kept = this.#sorted.filter(keep);
    this.#change({ page: null });
  }

  get #order() {
    const chosen = this.columns.find((column) => column.key && column.title === this.state.get("sort"));
    const column = chosen ?? this.columns.find((column) => column.first);
    return { column, reversed: Boolean(this.state.get("reversed")) };
  }

  #sort() {
    const { column, reversed } = this.#order;
    const descending = (column.kind === "number" || column.kind === "chart") !== reversed;
    const keyed = this.#rows.map((row) => ({ row, key: column.key(row) }));
    this.#sorted = keyed.sort((a, b) => compareKeys(a.key, b.key, descending)).map(({ row }) => row);
    this.#kept = this.#sorted.filter(this.#keep);
    this.headers.forEach((header) => header.removeAttribute("aria-sort"));
    this.headers[this.columns.indexOf(column)].setAttribute("aria-sort", descending ? "descending" : "ascending");
    this.#draw();
  }

  #header(column) {
    const click = () => {
      const reversed = this.#order.column === column && !this.#order.reversed;
      this.state.set({ sort: column.title, reversed, page: null });
      this.#sort();
    };
    const title = column.key ? button(column.title, click) : column.title;
    return element("th", { scope: "col", class: column.kind }, title);
  }

  get #pageSize() {
    return this.state.get("all") ? LONG_PAGE : this.shortPage;
  }

  /** The nearest page that exists, counted from 1. */
  #within(page) {
    return Math.max(1, Math.min(page || 1, Math.ceil(this.#kept.length / this.#pageSize)));
  }

  get #page() {
    return this.#within(parseInt(this.state.get("page")));
  }

  #turn(step) {
    // At the end of the document, a shorter table would make the browser scroll.
    this.#change({ page: this.#within(this.#page + step) }, `${this.node.offsetHeight}px`);
  }

  #change(choices, leastHeight = "") {
    this.node.style.minHeight = leastHeight;
    this.state.set(choices);
    this.#draw();
  }

  #copyNames() {
    navigator.clipboard.writeText(this.#kept.map(this.columns[0].key).join("\n")).then(
      () => fill(this.#copy, "Copied"),
      () => fill(this.#copy, "Copying was refused"),
    );
  }

  #draw() {
    const [size, total] = [this.#pageSize, this.#kept.length];
    const start = (this.#page - 1) * size;
    const end = Math.min(start + size, total);
    const cell = (column, row) =>
      element("td", { class: column.kind, "data-title": column.title }, column.cell(row));
    const line = (row) => element("tr", {}, this.columns.map((column) => cell(column, row)));
    fill(this.#body, this.#kept.slice(start, end).map(line));
    const range = total > size ? `${NUMBERS.format(start + 1)}–${NUMBERS.format(end)} of ` : "";
    fill(this.#position, total ? range + counted(total, this.noun) : `No ${this.noun} matches`);
    const longer = total > LONG_PAGE ? `Show ${NUMBERS.format(LONG_PAGE)}` : "Show all";
    fill(this.#all, size === LONG_PAGE ? "Show fewer" : longer);
    fill(this.#copy, "Copy list");
    this.#position.hidden = total === 1 && this.#rows.length === 1;
    this.#all.hidden = total <= this.shortPage;
    this.#copy.hidden = total < 2 || !navigator.clipboard;
    this.#previous.hidden = this.#next.hidden = total <= size;
    // A button that is really disabled would drop the keyboard's focus.
    this.#previous.ariaDisabled = start === 0;
    this.#next.ariaDisabled = end === total;
  }
}

/** Unknown comes last in either direction. */
function compareKeys(a, b, descending) {
  if (a == null || b == null) return (a == null) - (b == null);
  const order = typeof a === "string" ? BY_NAME.compare(a, b) : a - b;
  return descending ? -order : order;
}

function timeColumn(title, key) {
  return { title, kind: "number", key, cell: (row) => duration(key(row)) };
}

/** The columns of any row that has a `job`, a `status` and `seconds`. */
const JOB_COLUMN = {
  title: "Job",
  kind: "name",
  key: (row) => row.job.name,
  cell: ({ job, status }) => [jobLink(job), status !== "passed" && small(job.cause), small(job.matrix)],
};
const STATUS_COLUMN = {
  title: "Status",
  key: (row) => STATUSES.indexOf(row.status),
  cell: (row) => badge(row.status),
};

function statusChoice(present, chosen, change) {
  const statuses = STATUSES.filter((status) => present.has(status));
  const options = [["", "any"], ...statuses.map((status) => [status, status])];
  return statuses.length > 1 && choice("Status", options, chosen, change);
}
