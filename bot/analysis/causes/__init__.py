"""Turns the errors of many jobs into root causes: `merging` joins equal ones, `folding` their follow-ons."""
