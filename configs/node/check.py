"""The node takes no commands, so it has no result to check."""
