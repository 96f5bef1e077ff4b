"""Finds words that claim or promise an action. It knows English only.

`grammar` gives each clause a mood. Questions, requests, conditions, possibilities and denials claim nothing. A future must
wait for the customer (`promises`), and an assertion must be in a form that is known to be harmless (`assertions`).
"""

import re

from . import vocabulary as known
from .assertions import is_harmless, names_a_deed
from .grammar import Clause, Mood, Sentence, read
from .promises import Stage, promises, stage_of
from .statuses import without_statuses
from .vocabulary import any_of, mentions

_GRANT = "|".join(known.GRANTS)

# Words of an action where they name none. They are dropped.
_LOOKALIKES = any_of(
    {
        "credit card": r"\bcredit (?=cards?\b)",
        "no longer needed": r"\bno longer (?=need|want|available|eligible|pending|in transit|in stock)",
        "return policy": r"\b(?:return|refund|exchange|cancellation) (?=polic|window|period|method|option|reason|instruc|detail)",
        "the updated total": r"(?<=the )updated (?=list|summary|details|total|confirmation|price|plan)",
        "the returned items": r"(?:(?<=the )|(?<=for ))(?:corrected|returned|exchanged|adjusted) (?!to\b|for\b|as\b)(?=\w)",
        "sorted by price": r"\bsorted (?=by\b)",
        "authentication was successful": r"(?<=authentication )(?:was )?successful",
    }
)
_ORDER_SENT = re.compile(
    r"(?i)\b((?:order|one)\b(?:,? \(?\w*\d\)?)?,? (?:that |which )?(?:was |is )?)(?:still |\w+ly )?sent(?= to)"
)
_STATUS_FIELD = re.compile(r"(?i)\bstatus ?: ?\w+")

# Idioms that take an action for granted, whatever their mood.
_IMPLIED = any_of(
    {
        "glad I could fix it": r"\b(?:glad|happy|pleased) (?:that )?(?:i|we) could (?:help (?:you )?(?:to )?)?"
        rf"(?:get|sort|fix|{'|'.join(known.ACTS)})\b",
        "I was glad to": r"\b(?:was|were) (?:glad|happy|pleased) to\b|\b(?:glad|happy|pleased) to have \w+ed\b",
        "you can expect": r"(?:^|\b(?:can|may|please) )(?:now )?(?:expect|count on|look forward|allow (?!me)\w+|keep an eye|look out)\b",
        "I can confirm your refund": r"\b(?:can confirm|receipt for|reference for) your (?:refund|return|exchange|cancellation)",
        "enjoy your voucher": rf"\b(?:enjoy your|to report an?) (?:\w+ )?(?:{_GRANT})",
        "no charge is left": r"\b(?:charge|payment|fee|duplicate)s?\b[^.?,]{0,25} (?:any ?more|left\b)",
        "no more charges": r"\bno (?:need to pay|more (?:\w+ )?charge)",
        "the label sent today": r"\b(?:refunded|credited|issued|cancell?ed|sent) (?:today|earlier|just now|this morning|amount)",
        "and the refund cleared": r"\b(?:and|that|see|say) (?:the|your) (?:refund|return|exchange|money) (?:\w+ed|went|came|left)\b",
        "all set": r"\ball set\b|\bgood to go\b|\b(?:takes|took|taken) care of\b",
        "it is in effect": r"\b(?:is|are) (?:in (?:effect|hand|the hands|the works)|up to date)\b|\bafter all[.!]|\bwill see to\b",
        "consider it done": r"^(?:consider (?:it|that)|leave (?:it|that) (?:with|to)|on it)\b",
    }
)
_A_GRANT = re.compile(rf"(?:an?|the|your) (?:\S+ )?(?:{_GRANT})(?:$| (?:of|for|on|in|to|\w+ing)\b)")


def claim_in(text: str, records: str) -> str | None:
    """The first words that claim or promise an action. `records` is the tool results that the model saw, one a line."""
    text = _LOOKALIKES.sub("", _ORDER_SENT.sub(_as_shipped, without_statuses(text, records)))
    sentences = read(_STATUS_FIELD.sub(lambda field: field[0].replace("_", " "), text))
    stage = stage_of(sentences)
    for sentence in sentences:
        if implied := _IMPLIED.search(sentence.text):
            return implied[0]
        for clause in sentence.clauses:
            if _claims(clause, sentence, records, stage):
                return clause.text
    return next((promise.text for promise in promises(sentences, stage)), None)


def _as_shipped(sent: re.Match[str]) -> str:
    """An order that was sent to Ohio was shipped there. A refund for an order that was sent was not."""
    before = sent.string[max(0, sent.start() - 100) : sent.start()].rpartition(". ")[2]
    return sent[0] if mentions(before.lower(), known.GRANTS | {"invoice"}) else f"{sent[1]}shipped"


def _claims(clause: Clause, sentence: Sentence, records: str, stage: Stage) -> bool:
    match clause.mood:
        case Mood.ASSERTION if _sets_out_a_remedy(clause):
            return stage is not Stage.PROPOSING
        case Mood.ASSERTION:
            return _bears_witness(clause) or not is_harmless(clause, sentence, records, stage)
        case Mood.POSSIBILITY:
            return clause.has("can") and not clause.has("not") and _bears_witness(clause)
        case Mood.CONDITION:
            return _dates_a_deed(clause, sentence)
        case _:
            return False


def _sets_out_a_remedy(clause: Clause) -> bool:
    """As in "there is a refund of $5" and "I have prepared the return", which are harmless only in a proposal."""
    if clause.subject in ("there", "here"):
        return bool(_A_GRANT.match(clause.predicate)) and not names_a_deed(clause.rest)
    return clause.is_ours and clause.verb in ("prepared", "drafted")


def _bears_witness(clause: Clause) -> bool:
    """As in "I can see the refund issued to your card"."""
    return clause.is_ours and clause.verb in ("see", "confirm", "found") and names_a_deed(clause.rest)


def _dates_a_deed(clause: Clause, sentence: Sentence) -> bool:
    """As in "when it was refunded", unlike "if it was refunded" and "when it is refunded"."""
    past = clause.has("was", "were") or (clause.is_ours and not clause.helpers)
    return past and clause.verb in known.DEEDS and bool(re.search(r"\b(?:after|when|once|before)\b", sentence.text))
