// Numbers, times and statuses as the reader sees them.

/** Worst first. */
const STATUSES = ["failed", "flaky", "running", "cancelled", "unknown", "passed", "skipped", "not run"];
const NUMBERS = new Intl.NumberFormat("en");

function counted(number, noun) {
  return `${NUMBERS.format(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function duration(seconds) {
  if (seconds == null) return "–";
  if (seconds < 10) return `${Number(seconds.toFixed(3))} s`;
  const whole = Math.round(seconds);
  const [hours, minutes, rest] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  if (hours) return minutes ? `${hours} h ${minutes} min` : `${hours} h`;
  if (minutes) return rest ? `${minutes} min ${rest} s` : `${minutes} min`;
  return `${rest} s`;
}

/** For a cell of the heat map. */
function shortDuration(seconds) {
  if (seconds == null) return duration(null);
  if (seconds < 59.5) return duration(Number(seconds.toPrecision(2)));
  return seconds / 60 < 99.5 ? `${Number((seconds / 60).toPrecision(2))} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** The style sheet gives each status a sign as well as a colour. */
function badge(status, text = status) {
  return element("span", { class: statusClass(status) }, text);
}

function statusClass(status) {
  return `status ${status.replace(" ", "-")}`;
}

/** Statuses and times of some jobs or test results. */
class Tally {
  counts = {};
  size = 0;
  timed = 0;
  sum = 0;
  longest = null;

  add(status, seconds) {
    this.counts[status] = (this.counts[status] ?? 0) + 1;
    this.size += 1;
    if (seconds == null) return;
    this.timed += 1;
    this.sum += seconds;
    this.longest = Math.max(this.longest, seconds);
  }

  merge(other) {
    for (const status of other.statuses) {
      this.counts[status] = (this.counts[status] ?? 0) + other.counts[status];
    }
    this.size += other.size;
    this.timed += other.timed;
    this.sum += other.sum;
    if (other.timed) this.longest = Math.max(this.longest, other.longest);
  }

  get statuses() {
    return STATUSES.filter((status) => this.counts[status]);
  }

  get worst() {
    return STATUSES.find((status) => this.counts[status]);
  }

  /** Lower is worse; among equals, the more results have that status the worse. */
  get rank() {
    return STATUSES.indexOf(this.worst) + 1 / (1 + this.counts[this.worst]);
  }

  get total() {
    return this.timed ? this.sum : null;
  }

  get mean() {
    return this.timed ? this.sum / this.timed : null;
  }

  phrase(status) {
    return this.size === 1 ? status : `${NUMBERS.format(this.counts[status])} ${status}`;
  }

  badges() {
    return this.statuses.map((status) => badge(status, this.phrase(status)));
  }
}
