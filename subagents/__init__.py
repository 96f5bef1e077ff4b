"""The subagent files, their loader, the tools, and the engines."""

from .definitions.loader import load_subagents
from .definitions.yaml_file import DefinitionError

__all__ = ["DefinitionError", "load_subagents"]
