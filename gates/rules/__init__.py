"""The built-in gates. Each takes a `Proposal` and returns a `Verdict`."""
