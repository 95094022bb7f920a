// A sortable table that draws one page of its rows at a time.

const BY_NAME = new Intl.Collator("en", { numeric: true });

/**
 * A column has a `title`, `cell(row)` and, if it sorts, `key(row)`. Its `kind` is a class for its cells;
 * "number" and "chart" sort largest first. The table starts sorted by the column marked `first`.
 */
class PagedTable {
  #rows = [];
  #kept = [];
  #keep = () => true;
  #page = 0;
  #body = element("tbody");
  #position = element("span", { role: "status" });
  #previous = element("button", { click: () => this.#turn(-1) }, "Previous");
  #next = element("button", { click: () => this.#turn(1) }, "Next");

  constructor(noun, columns, pageSize = NARROW ? 10 : 20) {
    Object.assign(this, { noun, columns: columns.filter(Boolean), pageSize });
    this.order = { column: this.columns.find((column) => column.first), reversed: false };
    this.headers = this.columns.map((column) => this.#header(column));
    const head = element("thead", {}, element("tr", {}, this.headers));
    const table = element("table", { class: "rows", "aria-label": `${noun}s` }, head, this.#body);
    const pager = element("div", { class: "pager" }, this.#position, this.#previous, this.#next);
    this.node = element("div", { class: "paged" }, table, pager);
  }

  show(rows) {
    const { column, reversed } = this.order;
    const descending = (column.kind === "number" || column.kind === "chart") !== reversed;
    const keyed = rows.map((row) => ({ row, key: column.key(row) }));
    keyed.sort((a, b) => compareKeys(a.key, b.key, descending));
    this.#rows = keyed.map(({ row }) => row);
    this.headers.forEach((header) => header.removeAttribute("aria-sort"));
    const sorted = this.headers[this.columns.indexOf(column)];
    sorted.setAttribute("aria-sort", descending ? "descending" : "ascending");
    this.filter(this.#keep);
    return this;
  }

  filter(keep) {
    this.#keep = keep;
    this.#kept = this.#rows.filter(keep);
    this.#page = 0;
    this.#draw();
  }

  #header(column) {
    const click = () => {
      this.order = { column, reversed: this.order.column === column && !this.order.reversed };
      this.show(this.#rows);
    };
    const title = column.key ? element("button", { click }, column.title) : column.title;
    return element("th", { scope: "col", class: column.kind }, title);
  }

  #turn(step) {
    const start = (this.#page + step) * this.pageSize;
    if (start < 0 || start >= this.#kept.length) return;
    this.#page += step;
    this.#draw();
  }

  #draw() {
    const start = this.#page * this.pageSize;
    const end = Math.min(start + this.pageSize, this.#kept.length);
    const cell = (column, row) =>
      element("td", { class: column.kind, "data-title": column.title }, column.cell(row));
    const line = (row) => element("tr", {}, this.columns.map((column) => cell(column, row)));
    fill(this.#body, this.#kept.slice(start, end).map(line));
    const paged = this.#kept.length > this.pageSize;
    const range = paged ? `${NUMBERS.format(start + 1)}–${NUMBERS.format(end)} of ` : "";
    fill(this.#position, end ? range + counted(this.#kept.length, this.noun) : `No ${this.noun} matches`);
    this.#position.hidden = this.#kept.length === 1 && this.#rows.length === 1;
    this.#previous.hidden = this.#next.hidden = !paged;
    // A button that is really disabled would drop the keyboard's focus.
    this.#previous.ariaDisabled = start === 0;
    this.#next.ariaDisabled = end === this.#kept.length;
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
  cell: (row) => jobLink(row.job),
};
const STATUS_COLUMN = {
  title: "Status",
  key: (row) => STATUSES.indexOf(row.status),
  cell: (row) => badge(row.status),
};

function statusChoice(present, change) {
  const statuses = STATUSES.filter((status) => present.has(status));
  const options = [[null, "any"], ...statuses.map((status) => [status, status])];
  return statuses.length > 1 && choice("Status", options, change);
}
