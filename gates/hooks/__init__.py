"""A host's own hooks, in Claude Code's protocol."""
