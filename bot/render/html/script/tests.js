// Every test, suite and target, summed over the jobs; and the chosen test across the matrix.

class TestBrowser {
  #bar = controls();
  #scope = element("p", { class: "scope" });
  #list = element("div");
  #chosen = element("div", { class: "chosen", tabindex: -1, role: "region", "aria-label": "Chosen test" });

  constructor(run, state) {
    Object.assign(this, { run, state });
    this.jobs = run.jobs.filter((job) => job.results[1] > job.results[0]);
    this.#count();
    this.#drawControls();
    this.#drawList();
    this.#drawChosen();
    const unnamed = `Not listed: ${counted(run.unnamed, "result")} that the logs count without a name.`;
    this.nodes = [run.unnamed && note(unnamed), this.#bar, this.#scope, this.#list, this.#chosen];
  }

  get #kinds() {
    return Object.keys(this.rows).filter((kind) => this.rows[kind].length);
  }

  /** What is listed: tests, suites or targets. */
  get #kind() {
    return this.#kinds.find((kind) => kind === this.state.get("list")) ?? this.#kinds[0];
  }

  /** The suite or target whose tests are listed, as [kind, name]. */
  get #parent() {
    return ["suite", "target"].map((kind) => [kind, this.state.get(kind)]).find(([, name]) => name);
  }

  get #chosenRow() {
    const key = this.state.get("chosen");
    return key && [...this.rows.test, ...this.rows.target].find((row) => row.key === key);
  }

  #drawControls() {
    const { state } = this;
    const statuses = new Set(Object.values(this.rows).flat().flatMap((row) => row.tally.statuses));
    const kinds = this.#kinds.map((kind) => [kind, `${kind}s`]);
    const jobs = [["", "all"], ...this.jobs.map((job, index) => [String(index + 1), job.name])];
    const chooseJob = (job) => {
      state.set({ job });
      this.#count();
      this.#open({});
    };
    const list = (kind) => this.#open({ list: kind, suite: null, target: null });
    this.searchBox = searchBox("Search tests", state.get("search"), (search) => this.#filter({ search }));
    fill(
      this.#bar,
      this.searchBox,
      kinds.length > 1 && choice("List", kinds, this.#kind, list),
      statusChoice(statuses, state.get("status"), (status) => this.#filter({ status })),
      this.jobs.length > 1 && choice("Job", jobs, state.get("job"), chooseJob),
    );
  }

  #count() {
    const job = this.jobs[this.state.get("job") - 1];
    const { names, suites, details } = this.run.tests;
    const tallies = [];
    this.run.eachResult(job ? [job] : this.jobs, (test, status, seconds) => {
      (tallies[test] ??= new Tally()).add(status, seconds);
    });
    const rows = [];
    tallies.forEach((tally, id) => {
      const key = [names[id], details[id]?.target, details[id]?.parameters].filter(Boolean).join(" ");
      rows.push({ id, key, tally, text: key.toLowerCase(), name: names[id], suite: suites[id], ...details[id] });
    });
    rows.sort((a, b) => b.tally.sum - a.tally.sum); // Rows of one status keep this order.
    const tests = rows.filter((row) => !row.is_target);
    this.rows = { test: tests, suite: suiteRows(tests), target: rows.filter((row) => row.is_target) };
    this.hasCases = new Set(tests.map((row) => row.target));
  }

  #open(choices) {
    this.state.set({ ...choices, table: null });
    this.#drawList();
  }

  #drawList() {
    const [kind, parent] = [this.#kind, this.#parent];
    const rows = this.rows[kind];
    this.table = new PagedTable(this.state.of("table"), kind, this.#columns(rows), rows, { keep: this.#keep() });
    fill(this.#list, this.table.node);
    const showAll = () => {
      this.#open({ suite: null, target: null, status: null, search: null });
      this.#drawControls();
      this.searchBox.control.focus();
    };
    fill(this.#scope, parent && [element("span", {}, `In ${parent.join(" ")}`), button("Show all tests", showAll)]);
  }

  #keep() {
    const [status, words, parent] = [this.state.get("status"), searchWords(this.state.get("search")), this.#parent];
    return (row) =>
      (!status || row.tally.counts[status]) &&
      (!parent || row[parent[0]] === parent[1]) &&
      words.every((word) => row.text.includes(word));
  }

  #filter(choices) {
    this.state.set(choices);
    const [keep, chosen] = [this.#keep(), this.#chosenRow];
    this.table.filter(keep);
    if (chosen && !keep(chosen)) this.#close();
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
      this.rows.target.length > 1 && small(row.target),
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

  #choose(row, link) {
    const kind = this.#kind;
    const hasTests = kind === "suite" || (kind === "target" && this.hasCases.has(row.name));
    if (!hasTests || (kind === "target" && row.tally.size > 1)) {
      this.#close();
      this.state.set({ chosen: row.key });
      this.#drawChosen(link);
      this.#chosen.scrollIntoView();
      this.#chosen.focus({ preventScroll: true });
    }
    if (hasTests) {
      this.#open({ list: null, search: null, [kind]: row.name });
      this.#drawControls();
      this.#scope.querySelector("button").focus();
    }
  }

  #close() {
    this.state.set({ chosen: null });
    fill(this.#chosen);
  }

  #drawChosen(link) {
    const row = this.#chosenRow;
    if (!row) return;
    const close = () => {
      this.#close();
      (link?.isConnected ? link : this.searchBox.control).focus();
    };
    const [state, entries, { axes }] = [this.state.of("chosen"), this.#entries(row), this.run];
    const layout = chosenLayout(new ViewState("matrix"), axes, this.run.layout);
    fill(
      this.#chosen,
      element("header", {}, element("h3", {}, row.name), button("Close", close)),
      entries.filter(hasAxes).length > 1 ? new HeatMap(state, axes, layout, entries).node : entryTable(state, entries),
    );
  }

  /** A test's results, and an entry for each job of the matrix that has none. */
  #entries(row) {
    const entries = [];
    this.run.eachResult(this.jobs, (test, status, seconds, job) => {
      if (test === row.id) entries.push({ job, status, seconds, isTimed: !["failed", "skipped"].includes(status) });
    });
    const ranIt = new Set(entries.map((entry) => entry.job));
    const lacking = this.run.jobs.filter((job) => !ranIt.has(job)).map((job) => ({
      job,
      status: job.names_every_test ? "not run" : "unknown",
      seconds: null,
      isMinor: job.status === "passed" && job.results[0] === job.results[1],
    }));
    return [...entries, ...lacking.filter(hasAxes)];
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

function testsSection(run, state) {
  if (run.tests.names.length) return new TestBrowser(run, state).nodes;
  return run.unnamed && note(`The logs count ${counted(run.unnamed, "result")} and name none.`);
}
