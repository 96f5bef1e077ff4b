"""One turn: read the message, fan out to the subagents, merge their work, and store the reply."""
