"""Splits a message into concerns: `clauses` cuts it up, `mentions` reads each clause, and `grouping` joins them."""

import re
from collections.abc import Sequence

from ..protocol import Part, Reading
from . import cues
from .classifier import BACKGROUND, Classifier
from .clauses import clauses
from .details import possible_things, stems
from .grouping import EXPLAINED_BY, concerns, offer_return
from .mentions import FAINTLY_ALIKE, Mention, differ, mentions
from .stance import Stance

# Past these, phrase patterns are no way to read a message, and a person gets it.
_MAX_CHARACTERS = 2500
_MAX_CLAUSES = 150
_MAX_MENTIONS = 24

_CONJUNCTIONS = re.compile(r"(?i)^[\s,;*-]*(?:(?:and|but|also|plus|then|so)\b[\s,]*)*")
_VAGUE = cues.any_of(r"help|problem|issue|question|trouble|something|wrong|assist\w*|my order|my account")
_YES = re.compile(r"ye(?:s|ah|p)\W*(?:please)?\W*")
_NO_THANKS = re.compile(r"no\W*(?:thanks?(?: you)?)?\W*")
_LOOKS_LIKE_AN_ANSWER_TO = {"address_change": r"\d+ \w+.*\w", "contact_change": r"@|\d{3}\D*\d{4}"}
_STOP_WORDS = stems(
    "a an the is are do does you your i my we our to of on in it for how what can and or with have until "
    "that this there be any from at by as if will would about me"
)


def split(reading: Reading, classifier: Classifier) -> list[Part]:
    known, words = cues.for_kinds(tuple(reading.kinds)), cues.plain(reading.text)
    unreadable = len(reading.text) > _MAX_CHARACTERS or cues.is_foreign(words)
    if (
        unreadable
        or sum(len(cue.findall(words)) for _, cue in known) > _MAX_MENTIONS
        or len(cut := list(clauses(reading.text, known))) > _MAX_CLAUSES
        or len(mentioned := mentions(cut, classifier)) > _MAX_MENTIONS
    ):
        return [Part(kind="other", quotes=(reading.text,))]
    found = concerns(mentioned + offer_return(mentioned, cut), classifier)
    if all(each.guessed for each in found) and (parts := _in_reply(reading, found)) is not None:
        return parts
    parts = [_part(each.kind, each.stance, each.quotes, reading) for each in found]
    return _replaced(reading, parts) + parts or _as_a_whole(reading, classifier)


def _replaced(reading: Reading, parts: Sequence[Part]) -> list[Part]:
    """An exchange "instead" takes back the return that was offered, so that one yes does not agree to both."""
    if [part.kind for part in parts] != ["exchange"] or not re.search(r"(?i)\b(?:rather|instead)\b", reading.text):
        return []
    offered = (
        each
        for each in reading.open_concerns
        if each.kind == "return" and not differ(reading.text, " ".join(each.quotes))
    )
    return [Part(kind="return", intent="withdraw", quotes=(reading.text,), follows=each.id) for each in offered]


def _part(kind: str, stance: Stance, said: Sequence[str], reading: Reading) -> Part:
    kind, text = kind if kind in reading.kinds else "other", " ".join(said)
    quotes = tuple(filter(None, (_CONJUNCTIONS.sub("", quote).strip() for quote in said))) or (text,)
    if stance == "policy":
        # "Is it free?" says what it is about only together with the rest of the message.
        question = reading.text if re.search(r"(?i)\bis (?:it|that) ", text) else text
        return Part(kind=kind, intent="policy", quotes=quotes, answer=_policy_answer(question, reading.policy))
    same = (each for each in reversed(reading.open_concerns) if each.kind == kind and kind != "other")
    follows = next((each.id for each in same if not differ(text, " ".join(each.quotes))), "")
    return Part(kind=kind, intent=stance, quotes=quotes, follows=follows)


def _in_reply(reading: Reading, guesses: Sequence[Mention]) -> list[Part] | None:
    """A message without a cue may answer the last reply, or call it all off."""
    words, quotes = cues.plain(reading.text), (reading.text,)
    waiting = [concern for concern in reading.open_concerns if concern.kind != "other"]
    never_mind = cues.NEVER_MIND.search(words) and not re.match(r"ye(?:s|ah|p)\b", words)
    if waiting and (never_mind or _NO_THANKS.fullmatch(words)):
        return [Part(kind=each.kind, intent="withdraw", quotes=quotes, follows=each.id) for each in waiting]
    if never_mind and not guesses:
        return [Part(kind="other", intent="withdraw", quotes=quotes)]
    if _YES.fullmatch(words) and any(
        cues.REFUND.search(cues.plain(x.quotes[0])) for x in waiting[-1:] if x.kind == "billing_dispute"
    ):
        return [Part(kind="return", intent="question", quotes=quotes)]  # They were asked if the item is coming back.
    if cues.SMALL_TALK.fullmatch(words):
        return []
    expected = {kind for each in waiting for kind in (each.kind, *EXPLAINED_BY.get(each.kind, ()))}
    expected -= {"other", "order_status", "billing_dispute"} - {each.kind for each in waiting}
    if not waiting or (len(words.split()) > 4 and any(each.kind not in expected for each in guesses)):
        return None
    # An answer goes to the question that it fits, and failing that to the last one asked.
    fitting = [each for each in waiting if re.search(_LOOKS_LIKE_AN_ANSWER_TO.get(each.kind, "$^"), words)]
    concern = (fitting or [each for each in waiting if each.kind not in _LOOKS_LIKE_AN_ANSWER_TO] or waiting)[-1]
    return [Part(kind=concern.kind, intent=concern.intent, quotes=quotes, follows=concern.id)]


def _as_a_whole(reading: Reading, classifier: Classifier) -> list[Part]:
    """No clause says enough, but the whole message may."""
    words = cues.plain(reading.text)
    short = len(words.split()) <= 8
    kind, likeness = classifier.guess(words, () if short else reading.kinds)
    if kind == BACKGROUND and _VAGUE.search(words):
        if re.search(r"\bmy (?:order|package|parcel)", words):
            return [_part("order_status", "question", [reading.text], reading)]
        if not possible_things(" ".join(re.findall(r"\bmy \w+", words))):
            return []
    if kind == BACKGROUND or likeness < FAINTLY_ALIKE or cues.DECLINING.search(words):
        kind = "other"
    return [_part(kind, "question", [reading.text], reading)]


def _policy_answer(question: str, policy: str) -> str:
    """The one section of the policy that fits best, word for word."""
    asked = stems(cues.plain(question)) - _STOP_WORDS
    sections = re.findall(r"(?m)^#+ *(.+)\n((?:(?!#).*\n?)*)", policy)
    scored = sorted((3 * len(asked & stems(title)) + len(asked & stems(body)), body) for title, body in sections)
    # One word in common, of several, is chance: "gift wrap" is no gift card.
    if (
        not scored
        or scored[-1][0] < (2 if len(asked) > 2 else 1)
        or (len(scored) > 1 and scored[-1][0] == scored[-2][0])
    ):
        return ""
    return " ".join(scored[-1][1].split())
