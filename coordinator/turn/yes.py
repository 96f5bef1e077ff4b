"""Reads a typed yes or no by the catalogs. A word that they lack costs a question, and can never cause a write."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...subagents.reading import Sentence
from ..replies.catalog import Catalog, Phrase, words_of

Answer = Literal["yes", "no"]

_LONGEST_PHRASE = 7
_RUN = 4
_MOST_HEADERS = 7
_LISTS = ("polite", "farewell", "thanks", "ok", "yes", "no")


@dataclass(frozen=True, slots=True)
class Opening:
    """What the catalogs make of some words, up to the first that they do not have."""

    lists: frozenset[str]
    rest: Phrase

    @property
    def answer(self) -> Answer | None:
        if "no" in self.lists:
            return None if "yes" in self.lists else "no"
        return "yes" if self.lists & {"yes", "ok"} else None

    @property
    def may_only_acknowledge(self) -> bool:
        """After "I can cancel it", "ok, thanks" may only mean that they have understood."""
        return "yes" not in self.lists and "thanks" in self.lists


class AnswerReader:
    def __init__(self, catalogs: Iterable[Catalog], customer_name: str = "") -> None:
        self._lists: dict[Phrase, str] = {(word,): "polite" for word in words_of(customer_name)}
        catalogs = list(catalogs)
        self._alone = {phrase for catalog in catalogs for phrase in catalog.phrases["yes_alone"]}
        for name in _LISTS:
            self._lists |= {phrase: name for catalog in catalogs for phrase in catalog.phrases[name]}

    def whole(self, sentences: Sequence[Sentence]) -> Opening:
        """Of all but quoted mail. A signature is read too, since second thoughts can stand below one."""
        return self.opening(" ".join(each.text for each in sentences if each.mark != "quoted"))

    def noted(self, sentence: Sentence) -> Sentence:
        opening = self.opening(sentence.text)
        if opening.answer is None or sentence.mark == "quoted":
            return sentence
        return replace(sentence, opens_with=opening.answer, beyond=" ".join(opening.rest))

    def opening(self, text: str) -> Opening:
        words, place, found = words_of(text), 0, set()
        if words in self._alone:
            return Opening(frozenset({"yes"}), ())
        while phrase := self._phrase_at(words, place):
            found.add(self._lists[phrase])
            place += len(phrase)
        return Opening(frozenset(found), words[place:])

    def _phrase_at(self, words: Phrase, place: int) -> Phrase | None:
        longest_first = (words[place : place + length] for length in range(_LONGEST_PHRASE, 0, -1))
        return next((each for each in longest_first if each in self._lists), None)


def with_quotes_checked(sentences: Sequence[Sentence], earlier: Iterable[str]) -> list[Sentence]:
    """Layout alone must not hide second thoughts from the reading of a yes.

    So a line stays marked as quoted only if it repeats what was said `earlier`, or is a header just above one that does.
    Any other is read, as a signature is.
    """
    known = words_of(" ".join(earlier))
    runs, vocabulary = _runs(known), set(known)
    quoted = {
        each.number: words_of(each.text.replace("&gt;", "").replace(">", ""))
        for each in sentences
        if each.mark == "quoted"
    }
    repeating = [number for number, words in quoted.items() if not runs.isdisjoint(_runs(words))]
    headers = range(repeating[0] - _MOST_HEADERS, repeating[0]) if repeating else ()
    sure = {*repeating, *headers, *(number for number in quoted if repeating and vocabulary.issuperset(quoted[number]))}
    return [replace(x, mark="signature") if x.number in quoted and x.number not in sure else x for x in sentences]


def _runs(words: Phrase) -> set[Phrase]:
    return {words[place : place + _RUN] for place in range(len(words) - _RUN + 1)}
