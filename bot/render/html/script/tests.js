// Every test, suite and target, summed over the jobs; and the chosen test across the matrix.

class TestBrowser {
  #filters = { matches: () => true, status: null, parent: null };
  #list = element("div");
  #scope = element("p", { class: "scope" });
  #chosen = element("div", { class: "chosen", tabindex: -1, role: "region", "aria-label": "Chosen test" });

  constructor(run) {
    this.run = run;
    this.jobs = run.jobs.filter((job) => job.results[1] > job.results[0]);
    this.#count(this.jobs);
    const kinds = Object.keys(this.rows).filter((kind) => this.rows[kind].length);
    const rows = kinds.flatMap((kind) => this.rows[kind]);
    const jobs = [[this.jobs, "all"], ...this.jobs.map((job) => [[job], job.name])];
    const open = (kind) => this.#open(kind, null);
    this.kindChoice = choice("List", kinds.map((kind) => [kind, `${kind}s`]), open);
    this.searchBox = searchBox("Search tests", (matches) => this.#filter({ matches }));
    const bar = controls(
      this.searchBox,
      kinds.length > 1 && this.kindChoice,
      statusChoice(new Set(rows.flatMap((row) => row.tally.statuses)), (status) => this.#filter({ status })),
      this.jobs.length > 1 && choice("Job", jobs, (chosen) => this.#chooseJobs(chosen)),
    );
    this.nodes = [bar, this.#scope, this.#list, this.#chosen];
    open(kinds[0]);
  }

  #count(jobs) {
    const { names, suites, details } = this.run.tests;
    const tallies = [];
    this.run.eachResult(jobs, (test, status, seconds) => {
      (tallies[test] ??= new Tally()).add(status, seconds);
    });
    const rows = [];
    tallies.forEach((tally, id) => {
      const text = [names[id], details[id]?.target, details[id]?.parameters].join(" ").toLowerCase();
      rows.push({ id, tally, text, name: names[id], suite: suites[id], ...details[id] });
    });
    rows.sort((a, b) => b.tally.sum - a.tally.sum); // Rows of one status keep this order.
    const tests = rows.filter((row) => !row.is_target);
    this.rows = { test: tests, suite: suiteRows(tests), target: rows.filter((row) => row.is_target) };
    this.hasCases = new Set(tests.map((row) => row.target));
  }

  #chooseJobs(jobs) {
    this.#count(jobs);
    this.#open(this.kind, this.#filters.parent);
  }

  /** Lists one kind of row; with a `parent`, only the tests of that suite or target. */
  #open(kind, parent) {
    this.kind = kind;
    this.kindChoice.control.value = `${kind}s`;
    this.table = new PagedTable(kind, this.#columns(this.rows[kind]));
    this.table.show(this.rows[kind]);
    this.#filter({ parent });
    fill(this.#list, this.table.node);
    const clear = () => {
      this.#open("test", null);
      this.searchBox.control.focus();
    };
    const button = element("button", { click: clear }, "Show all tests");
    fill(this.#scope, parent && [element("span", {}, `In ${parent.kind} ${parent.name}`), button]);
  }

  #filter(change) {
    const { matches, status, parent } = Object.assign(this.#filters, change);
    const inside = (row) => !parent || row[parent.kind] === parent.name;
    this.table.filter((row) => (!status || row.tally.counts[status]) && inside(row) && matches(row.text));
  }

  #columns(rows) {
    const optional = (title, field, kind) =>
      rows.some((row) => row[field] != null) && {
        title,
        kind,
        key: (row) => row[field],
        cell: (row) => String(row[field] ?? ""),
      };
    const several = rows.some((row) => row.tally.size > 1);
    const name = (row) => [
      element("button", { class: "link", click: (event) => this.#choose(row, event.target) }, row.name),
      this.rows.target.length > 1 && row.target && element("small", {}, row.target),
    ];
    return [
      { title: "Name", kind: "name", key: (row) => row.name, cell: name },
      { title: "Status", first: true, key: (row) => row.tally.rank, cell: (row) => row.tally.badges() },
      optional("Tests", "tests", "number"),
      optional("Cases", "cases", "number"),
      optional("Shards", "shards", "number"),
      optional("Shard", "shard", "number"),
      optional("Parameters", "parameters", "text"),
      timeColumn(several ? "Total" : "Time", (row) => row.tally.total),
      several && timeColumn("Longest", (row) => row.tally.longest),
    ];
  }

  #choose(row, button) {
    const { kind } = this;
    const hasTests = kind === "suite" || (kind === "target" && this.hasCases.has(row.name));
    if (!hasTests || (kind === "target" && row.tally.size > 1)) this.#showAcrossJobs(row, button);
    if (hasTests) {
      this.#open("test", { kind, name: row.name });
      this.#scope.querySelector("button").focus();
    }
  }

  #showAcrossJobs(row, button) {
    const entries = [];
    this.run.eachResult(this.jobs, (test, status, seconds, job) => {
      if (test === row.id) entries.push({ job, status, seconds });
    });
    const { axes, layout } = this.run;
    const close = () => {
      fill(this.#chosen);
      (button.isConnected ? button : this.searchBox.control).focus();
    };
    fill(
      this.#chosen,
      element("header", {}, element("h3", {}, row.name), element("button", { click: close }, "Close")),
      entries.filter(hasAxes).length > 1 ? new HeatMap(axes, layout, entries).node : entryTable(entries),
    );
    this.#chosen.focus();
  }
}

function suiteRows(tests) {
  const suites = Map.groupBy(tests.filter((row) => row.suite), (row) => row.suite);
  return [...suites].map(([name, rows]) => {
    const tally = new Tally();
    rows.forEach((row) => tally.merge(row.tally));
    return { name, tally, tests: rows.length, text: name.toLowerCase() };
  });
}

function showTests(run) {
  if (run.tests.names.length) reveal("tests", new TestBrowser(run).nodes);
}
