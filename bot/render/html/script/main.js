// Fills the sections that need the script. The rest of the page is readable without it.

const run = await loadRun();
document.getElementById("waiting").hidden = true;
followAddress(() => {
  reveal("matrix", matrixSection(run, new ViewState("matrix")));
  reveal("tests", testsSection(run, new ViewState("tests")));
  reveal("jobs", jobsSection(run, new ViewState("jobs")));
});
document.getElementById("waiting").remove();
