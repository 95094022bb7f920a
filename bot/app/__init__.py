"""The command and the action: settings, fetching, the pipeline and delivery."""
