"""Loads and checks the subagent files."""
