"""One module for each family of tools that print errors."""
