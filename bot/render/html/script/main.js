// Fills the sections that need the script. The rest of the page is readable without it.

const run = await loadRun();
showMatrix(run);
showTests(run);
showJobs(run);
document.getElementById("waiting").remove();
