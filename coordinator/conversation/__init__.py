"""A conversation's life: who has proved what, its open concerns, its handoff, and who has it."""
