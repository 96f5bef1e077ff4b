"""The shop's policy text as numbered passages. An answer quotes whole ones."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .result import Notice

_MOST_CITED = 3


@dataclass(frozen=True, slots=True)
class Passage:
    number: int
    """From 1."""
    title: str
    text: str


class Policy:
    def __init__(self, text: str = "", translations: Mapping[str, str] | None = None) -> None:
        self.passages = _passages(text)
        self._translated = {language: _passages(each) for language, each in (translations or {}).items()}
        for language, passages in self._translated.items():
            if len(passages) != len(self.passages):
                raise ValueError(
                    f"the policy has {len(self.passages)} paragraphs, and {len(passages)} in `{language}`; "
                    "give each language the same paragraphs in the same order"
                )

    def cite(self, numbers: Iterable[int], language: str) -> list[Notice]:
        """A number that names no passage is left out."""
        passages, wanted = self._translated.get(language, self.passages), set(numbers)
        return [Notice("worded", {"text": each.text}) for each in passages if each.number in wanted][:_MOST_CITED]


def _passages(text: str) -> tuple[Passage, ...]:
    """One for each paragraph, under the heading above it. A paragraph that leads up to a list stays with it."""
    passages: list[Passage] = []
    title = ""
    for block in re.split(r"(?m)^(#+ .*)$|(?<!:)\n\s*\n", text):
        if block and re.match(r"#+ ", block):
            title = block.strip("# \r")
        elif block and block.strip():
            passages.append(Passage(len(passages) + 1, title, block.strip()))
    return tuple(passages)
