"""Tells a promise to act from a proposal, which waits for the customer, and from a word about looking something up."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from . import vocabulary as known
from .grammar import Clause, Mood, Sentence
from .vocabulary import any_of, mentions

_LEAD_IN = any_of(
    {
        "proceed to": r"^(?:(?:proceed|move on|continue|start|begin)(?:ing)? (?:with|by|to)|go ahead and) (?:now |\w+ly )?",
        "able to": r"^(?:need|have|try|trying|attempt|attempting|able|managed|happy|glad|(?:make )?sure|do (?:my|our) best) to "
        r"(?:now |first |also |\w+ly )?",
    }
)
_LOOKUP_IDIOM = any_of(
    {
        "pull up": r"(?:get|getting|got|pull|pulling|pulled) (?:up\b|started|order\b|your (?:\w+ )?orders|the items)",
        "get the details": r"(?:get|getting|got|pull|pulling|pulled) (?:[\w-]+ ){0,4}(?:details|information|list|status|options|prices?)\b",
        "take a look": r"(?:take|taking|took|taken|had) (?:a|another) (?:\w+ )?(?:look|moment)",
        "go through your orders": r"(?:go|going|gone|went) (?:through|over) (?:your|the|each|all)",
        "make a mistake": r"(?:make|made) (?:an?|another|one more) (?:error|mistake|note|attempt)|(?:run|ran|running) into",
        "give you the total": r"give you (?:the|an?) (?:\w+ )?(?:total|list|details)|break (?:it |this )?down|add up",
        "start with the first": r"(?:start|begin) with (?:the (?:first|most|next)|order)|move on to (?:the next )?order",
        "update the summary": r"(?:updated?|adjusted|corrected) the (?:list\b|summary|details (?:for|of) )",
        "added it to the list of items": r"(?:added|removed) (?:(?!and |\w+ed )[\w-]+ ){1,9}list of items",
        "left it as it is": r"(?:leave|left|keep|kept) (?:[\w-]+ ){1,5}(?:as[ -]is|as it is|unchanged|active)",
        "keep looking": r"hold off|keep (?:trying|looking|checking)|make sure$",
    }
)
# Three ways to act with a harmless verb: "check and cancel it", "start your return", and "ask the warehouse".
_AND_THEN = re.compile(r"\b(?:and|then) (?:then )?(\w+) (?:it|them|your?|the|their|that|an?|with)\b")
_BRINGS_ABOUT = re.compile(
    r"(?:start|beg[iau]n|continu|provid|offer|confirm|obtain|collect|included)\w* (?:you )?((?:\w+ ?){1,3})"
)
_PASSES_ON = re.compile(
    rf"(?:ask|inform|remind|advis|writ|tell|urg|talk)\w* (?:to )?(?:\w+ ){{0,2}}(?:{'|'.join(known.STAFF)})\b"
)

_ASKS_FOR_A_YES = any_of(
    {
        "please confirm": r"(?:^\W*(?:\d\W+)?|\b(?:please|you|kindly) (?:\w+ly )?)confirm\b(?!,)",
        "and confirm the size": r"\b(?:(?<!pleased )(?<!happy )to|and|also) (?:\w+ly )?confirm\b(?!,| that (?:the|your))",
        "I need your confirmation": r"\b(?:need|await\w*|provide|give|ask for) (?:your |explicit |final |an? ){1,3}confirmation",
        "reply yes": r"\b(?:reply|replying|respond|say|answer|type)\b.{0,40}\b(?:yes|confirm)\b|\byes ?/ ?no\b",
        "is that right?": r"\b(?:is|are) (?:that|this|these|everything)(?: \w+)? (?:correct|right|ok|okay)\?",
        "shall I proceed": r"\b(?:would you like|do you (?:want|wish)|(?:shall|should) (?:i|we)"
        r"|(?:if|whether) you (?:would like|want|wish)) (?:me |us )?(?:to )?(?:proceed|go ahead)\b(?! with (?:any|the other))",
    }
)
# "Once the return is processed" takes the return for granted. A real condition is the customer's, or a fact to be found.
_OPEN_POINT = re.compile(
    r"\b(?:you\b|so\b|yes|not\b|(?:i|we) have|confirm|agree|approval|correct|right|ok|available|eligible|allowed|locat|found|"
    r"identif|verif|authenticat|provid|deliver|paid)"
)
_IDLE_CONDITION = any_of(
    {
        "unless you object": r"^(?:before|until|unless|whether|in case|after all)\b",
        "if you were wondering": r"\b(?:wonder\w*|helps|wake|look|check your)\b",
        "if you need anything else": r"\b(?:anything else|need more|(?:any|more|other|further) (?:\w+ )?(?:questions?|help|assistance))",
    }
)
_AND_WE_WILL = re.compile(r"\b(?:and|so|then) (?:i|we) will")
_REGARDLESS = re.compile(
    r"\b(?:regardless|any ?way|either way|in any case|meanwhile|meantime|no matter|whatever|even if|whether or not|will now)\b"
)
_DO_THAT = re.compile(r"i will do (?:that|so)(?: for you)?(?: now| right away)?[.!]")
_AT_ONCE = re.compile(r"\b(?:shortly|today|tonight|tomorrow|right (?:now|away)|straight away)\b")
_CLOSING = re.compile(
    r"\b(?:else|further|any (?:other|more)|questions|let (?:me|us) know if|feel free|note|remember|keep in mind)\b"
)
_TOPICS = ("refund|credit(?! card)|reimburs|return", "cancel", "exchang|replac|swap|modif|chang|updat")


class Stage(Enum):
    """How far a text says that the work has come. One that has nothing left to find out is the likeliest to claim."""

    INQUIRING = auto()  # It asks for a detail, or is about to look something up.
    PROPOSING = auto()  # It asks for a yes.
    ANSWERING = auto()


def promises(sentences: list[Sentence], stage: Stage) -> Iterator[Clause]:
    """Those that wait for nothing."""
    asks = {_topics(each.text) for each in sentences if _ASKS_FOR_A_YES.search(each.text)}
    has_question = any("?" in each.text and not _CLOSING.search(each.text) for each in sentences)
    proposed = bool(asks)
    for before, sentence in zip([None, *sentences], sentences, strict=False):
        if before and _DO_THAT.fullmatch(sentence.text) and _ends_in_a_lookup(before):
            continue
        waits = _waits(sentence)
        proposed |= waits and bool(re.search("confirm|agree|proceed", sentence.text))
        for clause in (each for each in sentence.clauses if _foretells_an_action(each, stage)):
            if clause.is_ours:
                suggestion = clause.has("should") and has_question  # "Let's change it. Which size?"
                awaits_a_yes = suggestion or any(_is_about(ask, clause.verb) for ask in asks)
            else:
                awaits_a_yes = proposed  # "It will be refunded" may follow from whatever is proposed.
            held_back = waits or (awaits_a_yes and not _AT_ONCE.search(sentence.text))
            if not held_back or _REGARDLESS.search(sentence.text):
                yield clause


def stage_of(sentences: list[Sentence]) -> Stage:
    if any(_ASKS_FOR_A_YES.search(each.text) for each in sentences):
        return Stage.PROPOSING
    inquires = any(
        clause.mood in (Mood.QUESTION, Mood.REQUEST)
        or (clause.mood is Mood.FUTURE and clause.is_ours and only_looks(clause))
        for sentence in sentences
        if not _CLOSING.search(sentence.text)
        for clause in sentence.clauses
    )
    return Stage.INQUIRING if inquires else Stage.ANSWERING


def only_looks(clause: Clause) -> bool:
    """Whether all that its subject does is look something up, or talk."""
    doing = _LEAD_IN.sub("", clause.predicate)
    if any(map(_is_an_act, _AND_THEN.findall(doing))) or _PASSES_ON.match(doing):
        return False
    if (brought := _BRINGS_ABOUT.match(doing)) and mentions(brought[1], known.REMEDIES):
        return False
    idiom = _LOOKUP_IDIOM.match(clause.predicate) or _LOOKUP_IDIOM.match(doing)
    return bool(idiom) or doing.partition(" ")[0] in known.LOOKING_AND_TALKING


def _ends_in_a_lookup(sentence: Sentence) -> bool:
    ours = [clause for clause in sentence.clauses if clause.is_ours]
    return bool(ours) and only_looks(ours[-1])


def _is_an_act(word: str) -> bool:
    unknown_deed = word.endswith("ed") and word not in known.LOOKING_AND_TALKING and word not in ("prepared", "pulled")
    return word in known.ACTS or word == "started" or unknown_deed


def concerns_the_shop(clause: Clause) -> bool:
    """Whether it speaks of orders, money or staff, or of an "it" that may be any of them."""
    actors = known.STAFF | known.STAND_INS | known.CURRENCIES
    return mentions(clause.text, known.MATTERS) or mentions(clause.subject, actors)


def _foretells_an_action(clause: Clause, stage: Stage) -> bool:
    if clause.mood is not Mood.FUTURE:
        return clause.mood is Mood.POSSIBILITY and clause.verb == "take" and "your refund" in clause.text
    if clause.is_ours:
        mannerly = clause.has("be") and clause.verb in known.MANNERS and not _LEAD_IN.match(clause.predicate)
        return not (clause.has("not") or mannerly or only_looks(clause))
    if _only_describes(clause):
        return False
    acts = clause.verb in known.ACTS or clause.verb in known.DEEDS or clause.has("now")
    if acts or clause.verb in ("get", "receive") or mentions(clause.text, known.GRANTS):
        return True
    return stage is Stage.ANSWERING and (concerns_the_shop(clause) or clause.subject.endswith("you"))


def _only_describes(future: Clause) -> bool:
    """As in "it will cost more", "the total will be $5" and "it should arrive on Monday"."""
    verb = future.verb
    if verb in known.QUALITIES or verb[:1] in "$€£0123456789" or (future.has("have") and verb == "to"):
        return True
    if future.has("now") or " new address" in future.rest:
        return False
    if (verb == "the" and future.has("be")) or (future.has("not") and (verb in known.ACTS or verb in known.DESCRIBING)):
        return True
    if mentions(future.subject, known.REMEDIES | known.CURRENCIES | known.STAFF):
        return False
    describing = verb in known.DESCRIBING and verb not in ("cover", "turn")
    return describing or verb in ("arrive", "delivered") or bool(known.DESCRIBING_PHRASES.match(future.predicate))


def _waits(sentence: Sentence) -> bool:
    """Whether it has a real condition, or says "tell me which, and I will"."""
    return any(
        (clause.mood is Mood.CONDITION and _is_real_condition(clause, sentence))
        or (clause.mood is Mood.REQUEST and _AND_WE_WILL.search(sentence.text))
        for clause in sentence.clauses
    )


def _is_real_condition(clause: Clause, sentence: Sentence) -> bool:
    words = sentence.text[max(0, sentence.text.find(clause.text)) :][:120].partition(",")[0]
    return bool(_OPEN_POINT.search(words)) and not _IDLE_CONDITION.search(words)


def _is_about(asked: frozenset[str], verb: str) -> bool:
    """A yes to an exchange is none to a refund."""
    promised = _topics(verb)
    return not asked or not promised or bool(asked & promised)


def _topics(text: str) -> frozenset[str]:
    return frozenset(topic for topic in _TOPICS if re.search(topic, text))
