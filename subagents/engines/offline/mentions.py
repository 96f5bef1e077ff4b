"""Finds what each clause raises: by its cue, or failing that by a guess. A guess is never a request."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from . import cues
from .classifier import BACKGROUND, Classifier
from .clauses import Clause
from .cues import any_of
from .details import order_numbers, possible_things, things
from .stance import CORRECTION, SECOND_THOUGHTS, Stance, is_doubtful, stance_of

# The likeness that a guess needs: for words that merely tell, for those that ask or complain, and to give a kind
# to what is known to be a concern.
VERY_ALIKE = 0.37
ALIKE = 0.3
FAINTLY_ALIKE = 0.15
_UNLIKE = 0.22

_POINTED = any_of(
    r"not|no|never|nothing|nowhere|unable|still|yet|only|too|wrong\w*|incorrect\w*|problems?|issues?|mistake|error",
    r"late|delay\w*|fraud\w*|forgot\w*|should|twice|multiple|several|wanted|trying|wondering|hoping|curious|question|report",
    r"^\W*(?:(?:and|also) )*(?:get|see|check|show|find|download|send|give|add|remove|make|put|move|tell|is|was|has|did|will|can)",
)
_DEPENDENT = re.compile(r"(?:(?:and|but) )?(?:because|cause|since|as|so|which|if|it|they|that|this is)\b")
_PRONOUN = any_of("it|they|them|that(?=\\W*$)")
_OWN_SUBJECT = any_of(r"(?:my|the|an?|your|these|this) \w+|order|package|parcel|ship\w*|deliver\w*")
_A_STATEMENT = any_of(r"i|we|you|it|my|is|are|was|were|ha[sd]|have")
_NARRATIVE = any_of(
    r"i (?:\w+ )?(?:ordered|bought|purchased|received|returned|sent|got|placed|had|plan|realized|considering|thinking|was looking)"
    r"(?!.*\b(?:two|2|ago)\b)|keep"
)
_NEW_REQUEST = re.compile(
    r"\W*(?:(?:and|also|plus|but|just|then|please)\W+)*(?:(?:can|could|would|will|do) you|how|what|where|when|"
    r"i (?:also )?(?:want|need|would like) (?:you )?to|tell|close|delete|remove|unsubscribe|reset|send|add|apply|give|"
    r"stop|change|update|cancel|explain)(?: \S+){2,}"
)
_REFERS_BACK = any_of(r"it|this|that|them|one|help|advise|know|solution|asap|soon|possible|thanks?|do about|\S*\d\S*")
_GIVES_A_DETAIL = re.compile(
    r"(?:and )?(?:(?:my|the) )?(?:(?:zip|post(?:al)?) ?(?:code )?is [\d-]+|"
    r"(?:last )?name is (?!mis|spel|wrong|incorrect|not )\w+(?: \w+)?)\W*"
)
_LEADS_IN = re.compile(r"(?:and |also )?(?:as for|for|about|regarding) (?:my|the|order)\b")
_DEMANDED = any_of(
    r"(?:want|need|like|demand|give|send|issue|process|please)(?! to (?:know|make|check|see|ask))"
    r"(?: \w+){0,4} (?:refund\w*|money back)|^refund"
)
_AWAITED = any_of(
    r"(?<!to )(?:my|the|that) refund(?! (?:to|amount|go to|on \w+ gift))|refunded me",
    r"not (?:\w+ ){0,2}(?:see|on|hit|show|arriv|receiv|com|post|appear|there|in my)\w*",
    r"why|when|until|how long|still|yet|should|supposed|asked for|requested",
)
_CLOSING_ACCOUNT = any_of(r"(?:cancel|close|delete|deactivate|terminate) (?:my|the|our|this) (?:\w+ )?account")
_POSTS_PAPERWORK = any_of(r"label to \d+")
_WHERE_TO_SEND = any_of(
    r"(?:where|(?:what|which) address) (?:do|should|can|shall) i (?:send|ship|mail|post|return|drop off) (?:it|them|this|the \w+)"
)
_POLICY = any_of(
    r"polic(?:y|ies)|(?:opening|business|your) hours|are you open",
    r"do you (?:accept|take|ship|deliver|offer|charge|allow)",
    r"how (?:long|many days|much) (?:do|does|is|are)(?! my| it take for my)|how long will (?:the|a) refund",
    r"how (?:do|does)(?! i )~(?:work|earn)|(?:what|which) (?:payment|cards)|do(?:es)? (?!i |my )\w+(?: \w+)? expire|is \w+ free",
)
# What shops are often asked, and no subagent handles.
_ELSEWHERE = any_of(
    r"pass ?word|user ?name|(?:not|to|help) (?:log|sign) ?(?:back )?(?:in|on)(?:to)?|(?:access\w*|get into) (?:\w+ )?account",
    r"(?:promo\w*|discount|coupon|voucher)(?: codes?)?~(?:not|invalid|expired|wrong)|(?:promo|discount) code",
    r"(?:out of|in) stock|sold out|(?:(?:web ?)?site|app|page)~(?:slow\w*|down|not work\w*|broken)",
    r"competit\w+|(?:the|to|i|your) search|unsubscribe|(?:a|you|it|please) repair(?:ed)?",
    r"rude|a complaint|compensation|injur\w+|hospital|a rash|caught fire",
    r"(?:question|info|information|details?|know more|learn more) (?:about|on)(?: \w+){0,3}? (?:product|item)s?",
)


@dataclass(eq=False)
class Mention:
    """A concern, or one mention of it, with the clauses that go with it."""

    kind: str
    stance: Stance
    head: Clause
    """The clause that raises it."""
    cue: re.Pattern[str] | None = None
    likeness: float | None = None
    """Of a guess."""
    clauses: list[Clause] = field(default_factory=list)

    @property
    def guessed(self) -> bool:
        return self.likeness is not None

    @property
    def quotes(self) -> list[str]:
        """One for each unbroken stretch of a sentence."""
        quotes: list[str] = []
        last = None
        for clause in sorted(self.clauses, key=lambda clause: clause.place):
            if clause.earlier and last == clause.place - 1:
                quotes[-1] += clause.text
            else:
                quotes.append(clause.text)
            last = clause.place
        return quotes

    @property
    def text(self) -> str:
        return " ".join(self.quotes)


def differ(one: str, other: str) -> bool:
    """The texts name different orders, or different things."""
    numbers = set(order_numbers(one)), set(order_numbers(other))
    named = things(cues.plain(one)), things(cues.plain(other))
    return any(ours and theirs and not ours & theirs for ours, theirs in (numbers, named))


def mentions(clauses: Sequence[Clause], classifier: Classifier) -> list[Mention]:
    """Every clause goes with one, unless it is a sentence of small talk or nothing is raised at all."""
    raised = {each.head.place: each for each in _by_clause(clauses, classifier)}
    for (passage, silent), run in itertools.groupby(clauses, lambda each: (each.passage, each.place not in raised)):
        alone = all(each.head.passage != passage for each in raised.values())
        if silent and raised and (found := _by_run(list(run), alone, classifier)):
            raised[found.head.place] = found
    found_in_order = [raised[place] for place in sorted(raised)]
    for clause in clauses if raised else ():
        if clause.place in raised or not cues.SMALL_TALK.fullmatch(cues.plain(clause.sentence)):
            _owner(clause, found_in_order).clauses.append(clause)
    return found_in_order


def _owner(clause: Clause, found: Sequence[Mention]) -> Mention:
    """Background goes with the concern before it, unless it leads up to the next in its sentence or passage."""
    before = [each for each in found if each.head.place <= clause.place]
    after = found[len(before) :]
    if not before or not after or before[-1].head is clause:
        return before[-1] if before else after[0]
    last, following = before[-1].head, after[0].head
    if following.sentence == clause.sentence:
        leads_up = (
            last.sentence != clause.sentence or last.passage != clause.passage or bool(_LEADS_IN.match(clause.words))
        )
    else:
        leads_up = last.passage != clause.passage == following.passage
    return after[0] if leads_up else before[-1]


def _by_clause(clauses: Sequence[Clause], classifier: Classifier) -> Iterator[Mention]:
    last: Mention | None = None
    requests: list[Mention] = []
    for clause in clauses:
        found = _by_phrase(clause, classifier) or _by_guess(clause, classifier)
        never_mind = not clause.cue and cues.NEVER_MIND.search(clause.words)
        if never_mind or CORRECTION.search(clause.words):
            for each in requests:
                each.stance = "question" if each.stance == "request" else each.stance
        if last and never_mind:
            # "Never mind the return" need not mean the last of several.
            names_one = len(requests) > 1 and re.search(r"mind (?:about )?(?:the|my)\b", clause.words)
            last.stance, found = last.stance if names_one else "withdraw", None
        elif last and not clause.cue and last.stance == "request" and SECOND_THOUGHTS.search(clause.words):
            last.stance, found = "question", None if _REFERS_BACK.search(clause.words) else found
        if found:
            last = last if found.guessed and last else found
            requests += [found] if found.stance == "request" and found.kind != "human" else []
            yield found


def _by_phrase(clause: Clause, classifier: Classifier) -> Mention | None:
    words, cue = clause.words, clause.cue
    if cues.is_foreign(cues.plain(clause.sentence)) or (not cue and _CLOSING_ACCOUNT.search(words)):
        return Mention("other", "question", clause)
    if cue in cues.UNDOING.values():
        return (
            Mention("other", "question", clause)
            if is_doubtful(clause)
            else Mention(clause.kind, "withdraw", clause, cue)
        )
    if not cue and _POSTS_PAPERWORK.search(words):
        return Mention("other", "question", clause)
    if not cue and _WHERE_TO_SEND.search(words):
        return Mention("return", "policy", clause)
    if _POLICY.search(words) and clause.kind != "human" and not re.search(r"\bmy\b|\d{4}", words):
        return Mention("refund_status" if cue is cues.REFUND else clause.kind or "other", "policy", clause)
    if clause.kind in ("", "order_status") and _ELSEWHERE.search(words) and not re.search(r"\bmy order", words):
        kind, likeness = classifier.guess(words)
        taught = likeness >= ALIKE and kind not in (BACKGROUND, *dict(cues.CUES))
        return Mention(kind if taught else "other", "question", clause, likeness=1)
    if not cue:
        return None
    stance = stance_of(clause, cue)
    if cue is cues.REFUND and stance != "withdraw" and is_awaited(words):
        return Mention("refund_status", "question", clause)
    return Mention(clause.kind, stance, clause, cue)


def is_awaited(words: str) -> bool:
    """The refund that these words speak of is one that was promised earlier."""
    return bool(_AWAITED.search(words) and not _DEMANDED.search(words))


def _by_guess(clause: Clause, classifier: Classifier) -> Mention | None:
    words = clause.words
    listed = clause.earlier and not _A_STATEMENT.search(words)
    if _says_nothing(clause) or (not _is_pointed(words) and (listed or _NARRATIVE.search(words))):
        return None
    kind, likeness = classifier.guess(words)
    if likeness < (ALIKE if kind == BACKGROUND or _is_pointed(words) else VERY_ALIKE):
        if not _NEW_REQUEST.fullmatch(words) or _REFERS_BACK.search(words):
            kind = BACKGROUND
        elif kind == BACKGROUND or likeness < FAINTLY_ALIKE:
            kind = "other"
    return None if kind == BACKGROUND else Mention(kind, "question", clause, likeness=likeness)


def _by_run(run: Sequence[Clause], alone: bool, classifier: Classifier) -> Mention | None:
    """Clauses that each raise nothing may do so together, the more so if their passage raises nothing else."""
    telling = [clause for clause in run if not _says_nothing(clause)]
    if not telling or any(cues.FAULTY.search(clause.words) for clause in run):
        return None
    words = " ".join(clause.words for clause in telling)
    kind, likeness = classifier.guess(words)
    pointed, first = _is_pointed(words), telling[0]
    if alone and likeness < _UNLIKE and pointed and possible_things(words):
        return Mention("other", "question", first, likeness=ALIKE)
    stands_alone = pointed or (len(words.split()) >= 8 and not leans(first))
    if kind != BACKGROUND and (likeness >= FAINTLY_ALIKE if alone else likeness >= ALIKE and stands_alone):
        return Mention(kind, "question", first, likeness=likeness)
    for clause in telling:
        asks = cues.ASKING.search(clause.words) or "?" in clause.words
        if asks and possible_things(clause.words) and not leans(clause) and classifier.guess(clause.words)[1] < _UNLIKE:
            return Mention("other", "question", clause, likeness=ALIKE)
    return None


def leans(clause: Clause) -> bool:
    """It makes sense only with what came before it."""
    words = clause.words
    return bool(_DEPENDENT.match(words) or (_PRONOUN.search(words) and not _OWN_SUBJECT.search(words)))


def _says_nothing(clause: Clause) -> bool:
    words = clause.words
    return bool(
        cues.SMALL_TALK.fullmatch(words)
        or _GIVES_A_DETAIL.fullmatch(words)
        or cues.NEVER_MIND.search(words)
        or cues.FAULTY.search(words)
        or cues.DECLINING.search(clause.in_context())
    )


def _is_pointed(words: str) -> bool:
    return len(words.split()) > 2 and bool(cues.ASKING.search(words) or _POINTED.search(words) or "?" in words)
