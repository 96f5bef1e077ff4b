"""Makes concerns of mentions: joins what is said twice, and what is only another concern's reason or detail."""

import re
from collections.abc import Sequence

from ...amounts import sums_in
from . import cues
from .classifier import Classifier
from .clauses import Clause
from .cues import any_of
from .details import order_numbers
from .mentions import VERY_ALIKE, Mention, differ, is_awaited, leans
from .stance import LATER, Stance, demands_a_remedy

# A bare "refund" beside one of these is that concern's refund.
_BRINGS_A_REFUND = ("return", "order_cancel", "exchange", "refund_status")
_GROUNDS = ("billing_dispute", "return", "order_cancel", "exchange")
# Beside a concern of the first kind, a mention of one of the others may be only its reason or its detail.
EXPLAINED_BY = {
    "return": ("exchange", "order_change", "order_cancel"),
    "exchange": ("return", "order_change", "payment_method", "billing_dispute", "other"),
    "order_cancel": ("return", "order_status", "billing_dispute"),
    "refund_status": ("payment_method", "order_status", "billing_dispute", "return"),
    "order_change": ("return", "exchange", "order_status", "billing_dispute", "other"),
    "loyalty": ("other",),
    "address_change": ("order_status", "order_change"),
    "billing_dispute": ("order_change", "order_cancel", "invoice", "loyalty", "order_status"),
}
_SURPLUS = any_of("additional|extra|difference|any charges?")
# To refuse a change to one address leaves the request for another standing.
_ONE_ADDRESS = any_of(r"default|account|profile|order|\w+'s")
_LOOKS_INTO = re.compile(r"\?|\b(?:wanted|check|status|track|where|when)")
_A_FURTHER_ONE = any_of("another|other|also|too(?! \\w)|as well")
_PAST_RETURN = any_of(r"(?:made|completed|did|finished|started|have|about|for|since|on) (?:a|the|my) (?:\w+ )?return")
_NOT_WANTED = any_of(
    r"items?|products?|purchase|mind|(?:not|no longer) (?:\w+ )?(?:like|want|need|fit)|hates?|ugly",
    r"wrong|happy|satisfied|before|these|this \w+|some \w+",
)


def concerns(mentions: list[Mention], classifier: Classifier) -> list[Mention]:
    kept = list(mentions)
    _absorb([each for each in mentions if each.guessed], kept)
    for mention in kept:
        _place_refund(mention, kept, classifier)
    _absorb(list(kept), kept)
    for concern in kept:
        words = cues.plain(concern.text)
        if concern.stance == "request" and concern.kind not in ("billing_dispute", "human") and LATER.search(words):
            concern.stance = "question"
        elif concern.cue is cues.DUPLICATE and concern.stance == "question" and demands_a_remedy(words):
            concern.stance = "request"
    return kept


def _absorb(mentions: Sequence[Mention], kept: list[Mention]) -> None:
    """The weakest go first, each to the nearest that takes it."""
    for mention in sorted(mentions, key=lambda each: each.likeness or 1):
        nearest_first = sorted(kept, key=lambda other: abs(other.head.place - mention.head.place))
        if keeper := next((other for other in nearest_first if _absorbs(other, mention, kept)), None):
            keeper.clauses += mention.clauses
            keeper.stance = _joint_stance(keeper, mention)
            if keeper.kind == mention.kind and (mention.likeness or 0) >= VERY_ALIKE and keeper.cue is cues.REFUND:
                keeper.cue = None  # The refund is no longer a bare one.
            kept.remove(mention)


def offer_return(mentions: Sequence[Mention], clauses: Sequence[Clause]) -> list[Mention]:
    """A faulty item starts with its return. The customer has not asked for one, so it is offered."""
    elsewhere = [clause for each in mentions if each.kind in ("other", "contact_change") for clause in each.clauses]
    faulty = [clause for clause in clauses if cues.FAULTY.search(clause.words) and clause not in elsewhere]
    if elsewhere:
        faulty = [clause for clause in faulty if "not work" not in clause.words]
    words = " ".join(clause.words for clause in clauses)
    if not faulty or cues.SENT_BACK.search(words):
        return []
    if stances := {each.stance for each in mentions if each.kind in ("return", "exchange")}:
        # With a return refused, the fault is still there, and may be another item's.
        return [Mention("other", "question", faulty[0], clauses=faulty[:1])] if stances == {"withdraw"} else []
    for each in mentions:
        for_the_item = faulty[0] in each.clauses or not cues.DUPLICATE.search(words)
        if each.cue is cues.REFUND and each.stance != "withdraw" and for_the_item:
            each.kind, each.stance = "return", "question"
            return []
    return [Mention("return", "question", faulty[0], clauses=faulty[:1] if mentions else list(clauses))]


def _place_refund(mention: Mention, mentions: Sequence[Mention], classifier: Classifier) -> None:
    """The word "refund" alone does not say whether the money is owed already, or for what."""
    if mention.cue is not cues.REFUND or mention.kind != "billing_dispute" or mention.stance == "withdraw":
        return
    words = cues.plain(mention.text)
    exact = sums_in(words) or order_numbers(words) or cues.SENT_BACK.search(words)
    if (exact and mention.stance == "request") or cues.DECLINING.search(words):
        return
    explained = any(
        _are_neighbours(other, mention, mentions)
        and other.cue is not cues.REFUND
        and (other.kind in _GROUNDS or (other.kind == "refund_status" and leans(other.head)))
        for other in mentions
    )
    if explained:
        return
    if is_awaited(words):
        mention.kind, mention.stance, mention.cue = "refund_status", "question", None
    elif _NOT_WANTED.search(words) and (kind := classifier.guess(words, _GROUNDS)[0]) in _BRINGS_A_REFUND:
        mention.kind, mention.stance, mention.cue = kind, "question", None


def _absorbs(keeper: Mention, mention: Mention, kept: Sequence[Mention]) -> bool:
    if keeper is mention or "policy" in (keeper.stance, mention.stance):
        return False
    if keeper.kind == mention.kind:
        if mention.guessed or keeper.guessed or keeper.kind == "contact_change":
            return mention.guessed or not keeper.guessed
        if keeper.kind == "address_change" and (keeper.stance == "withdraw") != (mention.stance == "withdraw"):
            return not _ONE_ADDRESS.search((keeper if keeper.stance == "withdraw" else mention).head.words)
        if keeper.kind == "other":
            return keeper.head.sentence == mention.head.sentence
        return not differ(keeper.text, mention.text) and (mention.cue is cues.REFUND or keeper.cue is not cues.REFUND)
    if (
        mention.kind == "payment_method"
        and keeper.kind in ("exchange", "order_change")
        and _SURPLUS.search(cues.plain(mention.head.sentence))
    ):
        return True
    a_reason = mention.guessed and mention.head.words.startswith("because")
    if "withdraw" in (keeper.stance, mention.stance):
        return False
    if mention.cue is cues.REFUND:
        near = keeper.head.passage == mention.head.passage or not cues.A_CHARGE.search(cues.plain(mention.text))
        belongs = keeper.kind in _BRINGS_A_REFUND and near
    else:
        belongs = mention.stance == "question" and _are_neighbours(keeper, mention, kept) and _explains(mention, keeper)
    return belongs and (a_reason or not differ(keeper.text, mention.text))


def _explains(mention: Mention, keeper: Mention) -> bool:
    """It is the reason for its neighbour, or a detail of it."""
    words, related = mention.head.words, mention.kind in EXPLAINED_BY.get(keeper.kind, ())
    if mention.cue is cues.DUPLICATE or _A_FURTHER_ONE.search(words):
        return False
    if (keeper.kind, mention.kind) == ("refund_status", "return"):
        return bool(
            _PAST_RETURN.search(words) or cues.SENT_BACK.search(words) or (mention.guessed and leans(mention.head))
        )
    follows = leans(mention.head) and keeper.head.place < mention.head.place
    tells = not (cues.ASKING.search(words) or _LOOKS_INTO.search(words))
    tied = tells and keeper.head.statement == mention.head.statement
    if mention.likeness is None:
        follows = follows and (keeper.kind == "refund_status" or keeper.head.sentence == mention.head.sentence)
        return (
            related and (follows or tied) and mention.kind in ("order_status", "billing_dispute", "loyalty", "invoice")
        )
    if related:
        return ((follows or tied) and mention.likeness < 1) or (tells and mention.likeness < VERY_ALIKE)
    # Any item's name makes a clause a little like a question about a product.
    return (follows or tied) and mention.likeness < (1 if follows and mention.kind == "other" else VERY_ALIKE)


def _are_neighbours(one: Mention, other: Mention, mentions: Sequence[Mention]) -> bool:
    return one.head.passage == other.head.passage and abs(mentions.index(one) - mentions.index(other)) == 1


def _joint_stance(keeper: Mention, mention: Mention) -> Stance:
    stances = {keeper.stance, mention.stance}
    if keeper.kind != mention.kind or mention.guessed:
        return keeper.stance
    if "withdraw" in stances:
        # "I was charged twice, but I don't want a refund" still deserves an answer.
        return "question" if keeper.kind == "billing_dispute" and len(stances) > 1 else "withdraw"
    if keeper.kind == "billing_dispute" and mention.cue is cues.REFUND:
        return mention.stance
    return "request" if "request" in stances else "question"
