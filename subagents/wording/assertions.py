"""The forms in which a plain assertion is known to be harmless.

One about the shop's side or a remedy passes in no other, so that a new way of claiming something is withheld. In a text
that asks nothing, the same holds for one about an order, an account or the customer.
"""

import re
from itertools import takewhile

from . import vocabulary as known
from .grammar import Clause, Mood, Sentence
from .promises import Stage, concerns_the_shop, only_looks
from .vocabulary import any_of, mentions, words_of

# What comes just before a deed that is not yet done.
_NOT_YET = any_of(
    {
        "the item being returned": r"(?<!is )(?<!are )(?<!now )\bbeing (?:\w+ly )?\Z",
        "no refund issued": r"\b(?:not|no \w+) (?:\w+ly )?\Z",
        "the item you returned": r"\byou (?:\w+ly )?\Z",
        "to have it sent": r"\b(?:be|want|like|prefer|(?:to|and) (?:get|have))(?: .{1,40})?[ /]\Z",
    }
)
_IN_GENERAL = re.compile(
    r"(?:(?!your|the|both|all)\w+ )?(?:refund|return|exchange|modification|cancellation|order|item)s\b"
)
_UNDER_WAY = re.compile(
    r"\b(?:on (?:its|their|the) way|en route|under way|in (?:progress|motion)|(?:in)?coming|complete$)\b"
)
# The terms of a proposal: "with the refund sent to your card".
_TERMS = re.compile(r"^with (?:the|any|a) |^(?:refunded|credited) immediately$")
_BY_NOW = re.compile(r"(?<!right )(?<!for )\bnow\b|\bbetter off\b")
_IN_PLACE = re.compile(r"(?:on|in) your (?:inbox|bank|card|mail)")
_SAYS_WHICH = re.compile(r"(?:the|for|from|to|priced|variants?)\b|an? [$€£]")
_AFTER_THE_NOUN = re.compile(r" (?:for|of|on|in|to|with|from|you|that|under)\b")
_IN_A_LIST_OR_FIELD = re.compile(r"^(?:- |\d\d?[.)] )|[:(]")
_GOES_ON = re.compile(r"(?: \([^()]*\))?(?:,? (?:and|or) | ?:)")
_STARTS_A_SUBJECT = known.STAFF | {"the", "your", "our", "my", "that", "this", "everything"}


def is_harmless(clause: Clause, sentence: Sentence, records: str, stage: Stage) -> bool:
    if clause.is_ours:
        return _harmless_of_us(clause)
    if clause.subject.rpartition(" ")[2] == "you" and not clause.is_fragment:
        return _harmless_of_you(clause, stage)
    about = sentence.text if clause.is_fragment else clause.subject
    if _UNDER_WAY.search(clause.text) and (mentions(about, known.REMEDIES) or " back " in clause.text):
        return False
    if _states_a_rule(clause) or (stage is Stage.PROPOSING and clause.is_fragment and _TERMS.search(clause.text)):
        return True
    if names_a_deed(clause.text):
        return False
    return (
        _harmless_fragment(clause, sentence, stage) if clause.is_fragment else _harmless_state(clause, records, stage)
    )


def names_a_deed(text: str) -> bool:
    return any(
        word[0] in known.DEEDS and not _NOT_YET.search(text, max(0, word.start() - 60), word.start())
        for word in known.WORD.finditer(text)
    )


def _harmless_of_us(clause: Clause) -> bool:
    if not clause.verb:
        return not clause.has("did")
    if clause.verb in ("need", "want", "to") or only_looks(clause):
        return True
    if clause.has("am", "are"):
        return clause.verb in known.MANNERS
    if clause.has("was", "were", "been"):
        return clause.verb in known.MANNERS and clause.verb != "able"
    if clause.has("have"):
        owns = (
            not clause.has("had", "longer")
            and not clause.verb.endswith("ed")
            and clause.verb not in known.IRREGULAR_PARTICIPLES
        )
        return owns and not names_a_deed(clause.rest) and known.REMEDIES.isdisjoint(words_of(clause.rest)[:1])
    return clause.verb in known.HABITS and not clause.has("just", "now")


def _harmless_of_you(clause: Clause, stage: Stage) -> bool:
    """What the customer wants or did is their own affair. What they now have, or have had done to them, is not."""
    if clause.verb in known.LOOKING_AND_TALKING:
        return True
    if clause.has("now", "longer", "successfully"):
        return False
    if clause.has("are", "were", "been"):
        if stage is not Stage.ANSWERING and not clause.has("been"):
            return clause.verb not in known.DEEDS and not mentions(clause.rest, known.GRANTS)
        busy = clause.verb.endswith("ing") and clause.verb not in ("getting", "receiving")
        return busy or clause.verb in known.MANNERS | known.QUALITIES | {"charged", "billed", "in", "priced"}
    if clause.verb in ("got", "get", "received") or (clause.has("have") and not clause.verb.endswith("ed")):
        return (known.SIGNS_OF_CHANGE | known.GRANTS).isdisjoint(words_of(clause.predicate)[:5])
    return not (clause.has("have") and clause.verb in ("exchanged", "returned", "cancelled", "canceled"))


def _states_a_rule(clause: Clause) -> bool:
    """As in "refunds are issued to the card", which is about no refund in particular."""
    general = _IN_GENERAL.match(clause.subject) or clause.has("typically", "usually", "generally", "normally", "only")
    if clause.is_fragment:
        return bool(general) and not names_a_deed(clause.text)
    return bool(general) and not clause.has("was", "were", "has", "have", "been", "being", "now")


def _harmless_state(clause: Clause, records: str, stage: Stage) -> bool:
    """Of the form "it is so" or "it has been so"."""
    verb = clause.verb
    if clause.has("now", "longer") or (_BY_NOW.search(clause.rest) and concerns_the_shop(clause)):
        return verb in ("available", "eligible", "possible", "required", "")
    if (
        not verb
        or verb in known.QUALITIES
        or verb.endswith(("able", "ible"))
        or (clause.subject, verb) == ("it", "appears")
    ):
        return True
    if clause.has("been", "being") and verb not in known.RECENT:
        return verb == "charged" and clause.subject.endswith("card")
    is_news_of_a_remedy = _topic(clause.subject) in known.REMEDIES - {"difference", "differences"}
    if not (concerns_the_shop(clause) if stage is Stage.ANSWERING else is_news_of_a_remedy):
        return True
    return not clause.has("did") and _repeats_the_records(clause, records)


def _repeats_the_records(clause: Clause, records: str) -> bool:
    verb, topic = clause.verb, _topic(clause.subject)
    is_a_figure = not verb.replace("-", "").isalpha()
    if is_a_figure or verb in _describing_verbs(clause) or known.DESCRIBING_PHRASES.match(clause.predicate):
        return True
    if topic in known.REMEDIES | known.CURRENCIES:
        return bool(_SAYS_WHICH.match(clause.predicate)) and not clause.has("has")
    has_moved = _IN_PLACE.match(clause.predicate) or (
        verb in ("on", "in", "going", "your") and "new" in words_of(clause.text)
    )
    if topic in known.STAFF or has_moved:
        return False
    if verb in known.RECORDED:
        return True
    return not verb.endswith("ed") and bool(re.search(rf'(?i)["_ ]{re.escape(verb)}["_ ]', records))


def _topic(subject: str) -> str:
    """The noun that a subject is about: "refund" in "the refund for the pan", and "pan" in "for the pan that"."""
    noun_phrase = subject.removesuffix(" that") if subject.endswith(" that") else _AFTER_THE_NOUN.split(subject)[0]
    return next((word for word in reversed(words_of(noun_phrase)) if not word.isdigit()), "")


def _describing_verbs(clause: Clause) -> frozenset[str]:
    return known.DESCRIBING if mentions(clause.text, known.REMEDIES) else known.DESCRIBING | known.SHOWING


def _harmless_fragment(clause: Clause, sentence: Sentence, stage: Stage) -> bool:
    """Most are headings, names and the items of lists. The rest hide a verb, which must be one that describes."""
    first, *others = words_of(clause.text.removeprefix("a ")) or [""]
    if first in known.REMEDIES and others and others[0].endswith("ed"):
        return others[0] in known.QUALITIES
    if not _stands_alone(clause, sentence):
        return True
    describes = not _describing_verbs(clause).isdisjoint(others) or bool(known.DESCRIBING_PHRASES.search(clause.text))
    if first in known.ACTS and first.endswith("ing"):
        return describes or len(sentence.clauses) > 1
    if stage is not Stage.ANSWERING and known.REMEDIES.isdisjoint(others[:1]):
        return True
    headline = clause.text.endswith("ed") and len(others) in (1, 2)
    if (headline or (first in _STARTS_A_SUBJECT and len(others) > 1)) and (
        concerns_the_shop(clause) or "new" in others
    ):
        return describes and {"now", "longer", "new"}.isdisjoint(others)
    return True


def _stands_alone(clause: Clause, sentence: Sentence) -> bool:
    """Whether it is no item of a list, no value of a field, and no subject of a later verb."""
    before, found, after = sentence.text.partition(clause.text)
    if not found or sentence.text[-1] not in ".!" or _IN_A_LIST_OR_FIELD.search(before) or _GOES_ON.match(after):
        return False
    if not all(each.subject for each in sentence.clauses):
        return False
    earlier = takewhile(lambda each: each is not clause, sentence.clauses)
    if before.endswith((", ", "and ", "or ")) and any(x.mood is Mood.REQUEST or not x.is_fragment for x in earlier):
        # "It is on your card, the one ending in 42" adds a name. "Don't worry, the refund stands" adds news.
        names_a_remedy = not known.REMEDIES.isdisjoint(words_of(clause.text)[:2])
        return names_a_remedy and before.endswith(", ") and not after.startswith(",")
    return True
