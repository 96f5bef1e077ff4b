"""Cuts English text into sentences and clauses, and tells each clause's mood. It has no view on what they say.

A clause is built round one verb, which is found by the auxiliary or pronoun before it ("has been sent", "we sent").
Words with neither ("Refund issued") are a clause with no verb. A mood that is not recognised is an assertion.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto


class Mood(Enum):
    QUESTION = auto()  # "Which one is it?"
    REQUEST = auto()  # "Please tell me the size."
    CONDITION = auto()  # "Once it is delivered"
    POSSIBILITY = auto()  # "It can be returned."
    DENIAL = auto()  # "It has not been refunded."
    FUTURE = auto()  # "I will refund it."
    ASSERTION = auto()


@dataclass(frozen=True, slots=True)
class Clause:
    """In "your order | has now been | sent | to you", the parts are the subject, the helpers, the verb and the rest."""

    mood: Mood
    text: str
    subject: str
    helpers: frozenset[str] = frozenset()
    verb: str = ""
    """Whatever follows the helpers. In "it is ready", that is "ready"."""
    rest: str = ""

    @property
    def is_ours(self) -> bool:
        return self.subject in ("i", "we")

    @property
    def is_fragment(self) -> bool:
        return self.subject == self.text and not self.is_ours

    @property
    def predicate(self) -> str:
        return f"{self.verb} {self.rest}".strip()

    def has(self, *helpers: str) -> bool:
        return not self.helpers.isdisjoint(helpers)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    """In lower case, with contractions written out."""
    clauses: list[Clause]


_FINITE = "(?:am|is|are|was|were|has|have|had|do|does|did|will|shall|should|can|could|may|might|must|would)"
_ADVERB = (
    "(?:not|never|no longer|now|just|already|also|all|both|each|since|then|first|next|soon|still|only|yet|always|often|"
    r"indeed|either|again|therefore|very|so|too|quite|(?!apply|reply|supply|family|july)\w{2,20}ly)"
)
_PRONOUN = "(?:i|we|you|it|they)"
_DETERMINER = "(?:the|an?|your|our|my|this|that|these|those|its|their|any|all|each|no|nothing|everything|yours|there)"
_IF = "(?:if|whether|unless|once|when|whenever|until|before|after|as soon as|as long as|in case|upon|provided that)"
_JOINT = "(?:but|because|since|although|though|however|while|whereas|now that|which|so(?![.!]))"
_FILLER = "(?:and|or|yes|no problem|no worries|unfortunately|also|then|otherwise|first|next|now|just|kindly)"
_ASKING = (
    "(?:provide|confirm|tell|let|reply|respond|say|share|send|give(?! it)|choose|pick|select|specify|verify|clarify|answer|"
    "review|type|enter|include|indicate|list|describe|ask|try|contact|feel free|note|remember|keep in mind|be aware|"
    "make sure|ensure)"
)

_LONG_FORMS = [
    (re.compile(short), long)
    for short, long in {
        r"\bwon't": "will not",
        r"\bcan(?:'t|not)": "can not",
        r"n't\b": " not",
        r"'ll\b": " will",
        r"'ve\b": " have",
        r"'re\b": " are",
        r"'m\b": " am",
        r"'d\b": " would",
        r"'s(?= been\b)": " has",
        r"\blet(?:'s| us)(?! know)": "we should",  # A suggestion, which is less than "we will".
        r"\blet me(?! know)": "i will",
        r"\b(it|that|there|here|what|everything)'s": r"\1 is",
        r"'s(?= (?:on|in|all|now|gone|back|done|\w+ed)\b)": " is",
        r"\b(?:am|is|are) (now |just )?(?:going|about) to (?!the\b|your\b|an?\b|\d)": r"will \1",
        rf"\b({_FINITE}|been|be)\n": r"\1 ",
    }.items()
]
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!^\d\.)\s|\n", re.MULTILINE)
_ASIDE = re.compile(r" ?\(([^()]{0,300})\)")
_BREAK = re.compile(
    r" ?(?:[;:{}](?!\w)|\u2014| - ) ?"
    rf"|, (?!(?:or|nor|and) (?!(?:{_PRONOUN}|{_DETERMINER})\b))"
    rf"|,? (?=(?:and|or) {_FINITE} (?:i|we|you)\b)"
    rf"|(?<!\bas) (?=(?:{_IF}|{_JOINT}|please)\b)"
    rf"|(?<!soon)(?<!long) (?=(?:and|or|that|as) (?:then )?{_PRONOUN}\b|(?:and|that|as) {_DETERMINER}\b[^,.]{{0,60}}? {_FINITE}\b)"
)
_OPENING = re.compile(
    rf"(?:[^\w$€£]|\d\d?[.)] |(?:{_FILLER}|{_JOINT}|that(?= (?:{_PRONOUN}|{_DETERMINER})\b)|as(?! soon| long))\b)*"
)
# "You" and "it" may be objects, so they mark a verb only at the start. "To have it sent" has no finite verb.
_VERB = re.compile(
    rf"(?:(?P<pronoun>\b(?:i|we)|^{_PRONOUN})\b(?![.-]\w)|(?:^|(?<!\bto) )(?={_FINITE}\b)(?!(?<=and )have {_DETERMINER}\b))"
    rf"(?P<helpers>(?: ?\b(?:{_FINITE}|be|been|being|{_ADVERB})\b(?!-))*) ?(?P<verb>[\w$€£+-]*)"
)
_QUESTION = re.compile(rf"(?:what|which|where|why|how|who)\b|{_FINITE} (?:not )?(?:{_PRONOUN}|{_DETERMINER}|order)\b")
_INVERTED = re.compile(r"(?:should|shall|do|would|could|can|will|have) (?:i|we|you)\b")
_REQUEST = re.compile(rf"(?:please )?(?:also |just |\w+ly )?{_ASKING}\b")
_WHICH = re.compile(rf"(?:- )?which (?!{_FINITE}\b|i\b|we\b|means)")
_CONDITION = re.compile(rf"{_IF}\b")
_PURPOSE = re.compile(r"\b(?:ensure|make sure|to be sure|recommend|suggest)\b")
_CHECKING = re.compile(r"\b(?:confirm|verify|ensure|sure|guarantee|check|requires?)\b")
_WH_WORD = re.compile(r"\b(?:what|which|where|how)\b")
_NOBODY = re.compile(r"(?:no|none|nothing|neither|not)\b(?! (?:longer|more|need|only|just))")


def read(text: str) -> list[Sentence]:
    text = text.lower()
    for short, long in _LONG_FORMS:
        text = short.sub(long, text)
    return [Sentence(each, _clauses(each)) for each in _SENTENCE_END.split(text) if each]


def _clauses(sentence: str) -> list[Clause]:
    """What stands in brackets comes last."""
    found: list[Clause] = []
    for part in (_ASIDE.sub("", sentence), *_ASIDE.findall(sentence)):
        for phrase in _BREAK.split(part):
            words = _OPENING.sub("", phrase, count=1).rstrip(" .,!?")
            frame = _own_frame(words, asks="?" in sentence) or _inherited_frame(phrase, found[-1] if found else None)
            found += _around_verbs(words, frame)
    return found


def _own_frame(words: str, *, asks: bool) -> Mood | None:
    """The mood that a phrase's first words give it, whatever its verb."""
    if _CONDITION.match(words):
        return Mood.CONDITION
    if _INVERTED.match(words) or (asks and _QUESTION.match(words)):
        return Mood.QUESTION
    return Mood.REQUEST if _REQUEST.match(words) else None


def _inherited_frame(phrase: str, before: Clause | None) -> Mood | None:
    if _WHICH.match(phrase) and (not before or before.mood is not Mood.ASSERTION or before.is_fragment):
        return Mood.QUESTION
    if not before:
        return None
    ends_a_list = re.search(r"\b(?:or|and) ", phrase) and not _VERB.search(phrase)
    if ends_a_list and before.mood in (Mood.QUESTION, Mood.REQUEST):
        return before.mood
    if before.mood is Mood.CONDITION and re.match(r"(?:and|or) (?!i\b|we\b)", phrase):
        return Mood.CONDITION
    return Mood.POSSIBILITY if re.match("(?:and )?that ", phrase) and _leaves_open(before) else None


def _leaves_open(clause: Clause) -> bool:
    """Whether what follows is left undecided, as after "please confirm that" and not after "I can confirm that"."""
    asks = clause.mood in (Mood.REQUEST, Mood.QUESTION)
    doubts = asks or clause.has("not") or re.search("need|requires", clause.text)
    return bool((doubts and _CHECKING.search(clause.text)) or _PURPOSE.search(clause.text))


def _around_verbs(words: str, frame: Mood | None) -> Iterator[Clause]:
    """A frame covers the first verb, and those that are joined to it by "and" or "or"."""
    verbs = list(_VERB.finditer(words))
    opening = words[: verbs[0].start()].strip() if verbs else words
    if opening and (not verbs or frame is Mood.REQUEST or verbs[0]["pronoun"]):
        yield (fragment := Clause(_mood(frame, opening, frozenset()), opening, opening))
        if frame is Mood.REQUEST:  # "Tell me which was sent" goes on with a question, "note it was sent" with news.
            frame = Mood.QUESTION if _leaves_open(fragment) or _WH_WORD.search(opening) else None
    subject, start = "", 0
    for verb, following in zip(verbs, [*verbs[1:], None], strict=False):
        end = following.start() if following else len(words)
        lead, helpers = words[start : verb.start()].strip(), frozenset(verb["helpers"].split())
        inverted = frame is Mood.QUESTION and verb["pronoun"] and not lead
        if start and not inverted and not (frame is Mood.CONDITION and re.search(r"\b(?:and|or|you)\b", lead)):
            frame = None
        if not frame and _PURPOSE.search(words, max(0, verb.start() - 60), verb.start()):
            frame = Mood.POSSIBILITY
        if verb["pronoun"] or not re.search(r"\b(?:and|or)$", lead):
            subject = verb["pronoun"] or lead or opening or subject  # "The pan | we have | is teal" is about the pan.
        text = words[verb.start() if start or verb["pronoun"] else 0 : end].strip()
        rest = words[verb.end() : end].strip()
        yield Clause(_mood(frame, subject, helpers), text, subject, helpers, verb["verb"], rest)
        start = verb.end()


def _mood(frame: Mood | None, subject: str, helpers: frozenset[str]) -> Mood:
    we_will = "will" in helpers and subject in ("i", "we")
    if frame is Mood.QUESTION or (frame and not we_will):
        return frame
    if helpers & {"will", "shall", "should"}:
        return Mood.FUTURE
    if helpers & {"can", "could", "may", "might", "would"} or ("must" in helpers and "have" not in helpers):
        return Mood.POSSIBILITY
    if (helpers & {"not", "never"} and not helpers & {"just", "only"}) or _NOBODY.match(subject):
        return Mood.DENIAL
    return Mood.ASSERTION
