"""Each part of a report, said once, as a neutral document for the comment, the summary and the terminal."""
