// Every job on one timeline, under a chart of how many ran and waited at each moment.

function jobsSection(run, state) {
  const jobs = run.jobs.filter((job) => job.kind !== "file");
  if (!jobs.length) return null;
  const spans = jobs.map((job) => job.span).filter(Boolean);
  const end = spans.reduce((latest, span) => Math.max(latest, span[2]), 0);
  const longest = jobs.reduce((most, job) => Math.max(most, job.seconds), 0);
  const ran = { ...timeColumn("Ran", (row) => row.seconds), first: !end };
  const columns = [
    { ...JOB_COLUMN, cell: (row) => [...JOB_COLUMN.cell(row), small(row.job.note)] },
    STATUS_COLUMN,
    end && timeColumn("Waited", (row) => row.job.span && row.job.span[1] - row.job.span[0]),
    ran,
    end && timelineColumn(end),
    !end && longest && lengthColumn(longest),
  ];
  const chosenJobs = () => {
    const [status, matches] = [state.get("status"), jobSearch(state.get("search"), jobs)];
    return (row) => (!status || row.status === status) && matches(row.job);
  };
  const table = new PagedTable(state, "job", columns, jobs.map(jobEntry), { keep: chosenJobs() });
  const change = (choices) => {
    state.set(choices);
    table.filter(chosenJobs());
  };
  const bar = controls(
    searchBox("Search jobs", state.get("search"), (search) => change({ search })),
    statusChoice(new Set(jobs.map((job) => job.status)), state.get("status"), (status) => change({ status })),
  );
  return [end && spans.length > 1 && loadChart(spans, end), jobs.length > 1 && bar, table.node];
}

/**
 * Searches names and axis values. A number is matched whole, and after a word that has versions, as that
 * word's version: "gcc 6" finds neither `amd64` nor `gcc 9, CUDA 12.6`.
 */
function jobSearch(search, jobs) {
  const literal = (text) => text.replace(/[^\w]/g, "\\$&");
  const words = searchWords(search).flatMap((word) => word.match(/^([a-z+]+)[-_]?(\d[\d.]*)$/)?.slice(1) ?? word);
  const patterns = words.map((word, index) => {
    if (!/^\d[\d.]*$/.test(word)) return new RegExp(literal(word));
    const owner = index > 0 && `${literal(words[index - 1])}[-_ ]?`;
    const versioned = owner && new RegExp(`${owner}\\d`);
    const start = versioned && jobs.some((job) => versioned.test(job.words)) ? owner : "(?<![\\d.])";
    return new RegExp(`${start}${literal(word)}(?!\\d)`);
  });
  return (job) => patterns.every((pattern) => pattern.test(job.words));
}

function timelineColumn(end) {
  return {
    title: `Timeline, 0 to ${duration(end)}`,
    kind: "chart",
    first: true,
    key: (row) => row.job.span?.[2],
    cell: (row) => row.job.span && track(row.job.span, end, row),
  };
}

function lengthColumn(longest) {
  const cell = (row) => row.seconds != null && track([0, 0, row.seconds], longest, row);
  return { title: "Against the longest", kind: "chart", cell };
}

function track([queued, started, ended], end, row) {
  const part = (kind, from, to) => {
    const style = { left: `${(100 * from) / end}%`, width: `${(100 * (to - from)) / end}%` };
    return element("i", { class: kind, style });
  };
  const label = `From ${duration(started)} to ${duration(ended)}`;
  const attributes = { class: `track ${row.status}`, role: "img", "aria-label": label, title: label };
  return element("div", attributes, part("wait", queued, started), part("run", started, ended));
}

function loadChart(spans, end) {
  const running = countOverTime(spans.map(([, started, ended]) => [started, ended]));
  const present = countOverTime(spans.map(([queued, , ended]) => [queued, ended]));
  const peak = (steps) => steps.reduce((most, [, jobs]) => Math.max(most, jobs), 1);
  const top = peak(present);
  const area = (kind, steps) => {
    const path = steps.map(([time, jobs]) => `H${time}V${top - jobs}`).join("");
    return element("svg:path", { class: kind, d: `M0 ${top}${path}Z` });
  };
  const chart = element(
    "svg:svg",
    { viewBox: `0 0 ${end} ${top}`, preserveAspectRatio: "none", "aria-hidden": true },
    area("wait", present),
    area("run", running),
  );
  const ticks = [0, end / 2, end].map((time) => element("span", {}, duration(Math.round(time))));
  const most = NUMBERS.format(peak(running));
  const caption = `Jobs running (solid, at most ${most}) and waiting (dashed, above).`;
  const axis = element("div", { class: "ticks" }, ticks);
  return element("figure", {}, element("figcaption", { class: "note" }, caption), chart, axis);
}

/** [time, how many of the intervals are open from then on]. */
function countOverTime(intervals) {
  const changes = intervals.flatMap(([from, to]) => [[from, 1], [to, -1]]);
  changes.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  let open = 0;
  return changes.map(([time, step]) => [time, (open += step)]);
}
