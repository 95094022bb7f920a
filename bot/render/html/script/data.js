// Unpacks what data.py packed.

const OUTCOMES = ["passed", "failed", "skipped", "flaky", "unknown"];

async function unpack(name) {
  const text = atob(document.getElementById(`data-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const inflated = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(inflated).arrayBuffer();
}

async function loadRun() {
  const buffers = await Promise.all(["run", "tests", "outcomes", "seconds"].map(unpack));
  const run = JSON.parse(new TextDecoder().decode(buffers[0]));
  const tests = new Uint32Array(buffers[1]);
  const outcomes = new Uint8Array(buffers[2]);
  const seconds = new Float32Array(buffers[3]);
  run.jobs.forEach((job, index) => (job.axes = run.axes.map((axis) => axis.of_jobs[index])));
  /** Calls `visit(test, status, seconds, job)` for every result of these jobs. */
  run.eachResult = (jobs, visit) => {
    for (const job of jobs) {
      for (let at = job.results[0]; at < job.results[1]; at++) {
        const time = Number.isFinite(seconds[at]) ? seconds[at] : null;
        visit(tests[at], OUTCOMES[outcomes[at]], time, job);
      }
    }
  };
  return run;
}
