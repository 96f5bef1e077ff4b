"""Decides whether a clause with a cue asks for the thing, only wonders about it, or turns it down."""

import re
from typing import Literal

from . import cues
from .clauses import Clause
from .cues import any_of

Stance = Literal["request", "question", "policy", "withdraw"]

SECOND_THOUGHTS = any_of(
    r"but(?= (?!keep|not the|also|i also|please|first|only|i only))|however",
    r"already (?:\w+ )?(?:reversed|refunded|fixed|sorted|resolved|did)",
    r"do not do anything|hold (?:off|on)|not (?:yet|now)|wait|no thanks?|works now|for your information|fyi",
    r"do not (?!have|see|know)(?:\w+ ){1,3}yet|(?<!i )(?<!we )do not (?!want|need|like|fit|use)\w+ (?:it|that|this|them)",
)
# It casts doubt on all that the message has asked for so far.
CORRECTION = any_of(
    r"^\W*(?:(?:and|but|oh|um+|hm+) )*(?:actually|sorry(?![!.]| (?:for|to|about|if))|oops|whoops|only if|"
    r"(?:edit|update|correction)(?= ?:)|or (?!\d|i |we |else)\w+|(?:no|not|nope|cancel that)(?=\W*$))",
    r"actually no|second thoughts?|i meant?|my (?:mistake|bad)|never ?mind|nvm|jk|i take that back|i disagree",
    r"(?:forget|ignore|scratch) (?:all|everything|what|the above|my)|let me think|before you do",
    r"(?<!not )(?:keeping|let'?s keep|should keep) (?:it|them)|(?:hang|hold) on ?to|work(?:s|ing) (?:fine )?(?:now|again)",
    r"(?:filed|opened|raised|started) a charge ?back|(?:has|have)(?: \w+)? (?:dropped off|disappeared)|which is (?:correct|fine)",
)
LATER = any_of(
    r"next (?:year|month|week|spring|summer|autumn|fall|winter)|in (?:\w+|a few|a couple of) (?:weeks?|months?|years?)",
    r"after (?:christmas|the holidays?)|later (?:on|this)|some ?day|eventually|not (?:until|before)",
    r"(?:moving|move|will|starting|effective|as of)\b.*\b(?:january|february|march|april|(?:in|from|of) may|june|july|august|"
    r"september|october|november|december)",
)
_WHY_AND_FIX_IT = re.compile(
    r"\b(?:why|how come) (?!would|might|could).*"
    r"(?:[,.?!] |twice |please |you |and )(?:fix|sort|correct|resolve|reverse|undo|put) (?:it|this|that|one)\b"
)
_WONDERING = any_of(
    r"(?:can|could|may|should|would|do|did|am|was|have) (?:i|we)(?! (?:please|get|have))",
    r"(?:is|would) it (?:be |still )?(?:possible|ok|okay|too late)|is there (?:a|any) way|how (?:to|do|can|would|does|i)",
    r"what (?:if|happens|would|is|are)|did you|wonder\w*|thinking|consider\w*|might|may|maybe|perhaps|whether|eligible",
    r"to (?:know|ask)(?! for| you)|question|info(?:rmation)? (?:on|about)|explain|tell me about|able to|allowed",
    r"curious|understand|confirm|hope|worried|afraid|will be|tempted|people|not sure|almost|nearly|was going to|last (?:time|year|month)",
    r"(?:completed|made|did|started|submitted) a(?! payment| purchase)|friend|said|told|says",
)
_CONDITION = any_of(
    r"if(?! (?:possible|you (?:can|could|would|do not mind)|that is|so))|unless|in case|otherwise|or else|suppos(?:e|ing)(?! to)|imagine",
    r"(?:as|so) long as|provid(?:ed|ing) (?!by|in|with)\w+|assuming|on condition|(?<!at )once (?:the|my|i|it|you)",
)
# Up to the cue, the words are a question, whether or not a question mark follows.
_INTERROGATIVE = re.compile(
    r"\b(?:(?<!is )why|how|what(?! i )|when(?! i )|where|who)\b"
    r"|^\W*(?:(?:and|also|but|so|hi|hello|hey)\W+)*(?:is|are|was(?! charged| billed| double)|were|has|have(?! been)|do|does|did|"
    r"(?:will|would|can|could|should)(?! you| like| love| i (?:please|get|have)))\b"
)
_OPENER = r"(?:^|:)\W*(?:(?:and|also|plus|then|so|but|oh|ok|okay|yes|hi|hello|hey|just|now|\d\W?)\W+)*"
_WISH = (
    r"please|kindly|want|needs?|would (?:\w+ )?(?:like|love)|wish|have to|must|i am|decided|let me|help me|requesting|"
    r"(?:can|could|would|will) you|(?:can|could|may) i (?=please|get|have)"
)
# Only these may stand between a wish and its cue: "I need a copy of the invoice", but not "I need more time to return it".
_ON_THE_WAY = """to you me us it a an the my our this that please kindly just also now really still immediately urgently go ahead and or for
    start open process initiate begin arrange make do send resend email mail give issue get have be
    request requesting going writing looking note help with
    copy of full partial new quick pdf itemised itemized cancel exchange return""".split()
_REQUESTING = re.compile(rf"(?:{_OPENER}|\b(?:{_WISH})\s*)(?:(?:{'|'.join(_ON_THE_WAY)}) )*$")
_NOT_A_COMMAND = re.compile(
    rf"{_OPENER}(?:to|it|you|an?|the|my|our|this|that|be|do|have|for|with|of)\b(?!.*\b(?:{_WISH}))"
)
# "My new address is", "we have moved", "the kettle should go to"
_OWN_NEWS = re.compile(rf"{_OPENER}(?:(?:here|this) is |(?:i|we) (?:\w+ )?(?:a )?)?(?:(?:my|our|the) (?:\w+ )?)?$")
_HAS_HAPPENED = any_of(
    r"(?:was|were|been|got) (?:sent|shipped|delivered|changed)|changed \w+ address (?:with|at)|would be"
)
_TO_SOMEONE_ELSE = re.compile(
    r" what\b|(?: \w+){0,3}? (?:to (?!you|get|be|the|receive)|at (?!once|my|your|no))(?:my )?[a-z]+"
)
# The cue is a noun: "Return shipping is dear", "Receipt attached".
_IS_THE_SUBJECT = re.compile(
    r" (?:label|shipping|postage|window|period|address|costs?|fees?|form|number)\b|"
    r"(?: (?!(?:that|which|it|i|they|as|since)\b)\S+){0,5}? (?:is|are|was|were|has|never|attached|enclosed)\b"
)
_ALTERNATIVE = re.compile(r"\bor (?!\d|i |we |else)")
_TAG_QUESTION = re.compile(r"\b(?:right|correct|did (?:not )?(?:you|i)|was i)\?")
_POLITE = any_of(r"(?:can|could|would|will) you|please|(?:can|could|may) i (?:get|have)")
_NOT_NEEDED = re.compile(
    r"(?: \S+){0,3}? (?:(?:is|are) (?:not|no longer) (?:needed|necessary|required|wanted|what)|not (?:needed|necessary)|"
    r"is unnecessary|will not be (?:needed|necessary))"
)
_GRIEVANCE = re.compile(r"\bwhy\b|should not|(?:have|has|still) not")
_RESENTS_THE_CHARGE = re.compile(
    r"\b(?:stop|not (?:expect|want)\w* to (?:be|get)|^do not|i made|thank\w*(?: you)? for(?: \w+){1,2}) $|\b(?:hope|sure)\b"
)
_FORBIDS = re.compile(r"\bdo not\b(?! (?:want|need|like|fit|work))")
_FOR_A_DIFFERENCE = any_of(r"additional|extra|difference")
_ONLY_ANSWERED = ("order_status", "refund_status", "loyalty")


def stance_of(clause: Clause, cue: re.Pattern[str]) -> Stance:
    kind, words = clause.kind, clause.in_context()
    match = cue.search(words)
    before, said, after = (words[: match.start()], match[0], words[match.end() :]) if match else (words, "", "")
    if kind in _ONLY_ANSWERED or (cue is cues.DUPLICATE and _RESENTS_THE_CHARGE.search(before)):
        return "question"
    grievance = kind == "billing_dispute" and _GRIEVANCE.search(words)
    if not grievance and (cues.refuses(before) or _NOT_NEEDED.match(after)):
        return "withdraw"
    if kind == "human":
        return "request"
    asking = _INTERROGATIVE.search(words)
    if (asking and asking.start() < len(before)) or _may_be_misread(clause, cue, after):
        return "question"
    if grievance:
        return "request"
    if _is_hedged(clause, before, said, after):
        return "question"
    return "request" if _is_asked_for(kind, cue, before, said, after) else "question"


def _is_asked_for(kind: str, cue: re.Pattern[str], before: str, said: str, after: str) -> bool:
    """Reporting a wrong charge or a new address asks for it to be put right. Anything else has to be put as a request."""
    if kind == "billing_dispute" and cue is not cues.REFUND:
        return True
    if kind == "address_change":
        return bool(_REQUESTING.search(before) or _OWN_NEWS.search(before)) and not _HAS_HAPPENED.search(
            before + said + after
        )
    if kind == "return" and (_TO_SOMEONE_ELSE.match(after) or said.startswith("give my")):
        return False
    if re.fullmatch(_OPENER, before) and _IS_THE_SUBJECT.match(after):
        return False
    commands = _REQUESTING.search(before) and not _NOT_A_COMMAND.match(before)
    return bool(commands or re.match(r"want|like|need|has to", said) or "please" in after)


def _may_be_misread(clause: Clause, cue: re.Pattern[str], after: str) -> bool:
    """The cue rests on a guess at a typo, "cancel it" may mean a charge, or a card is for a difference in price alone."""
    of_a_charge = re.match(r" (?:it|that|this)\W*$", after) and cues.A_CHARGE.search(cues.plain(clause.earlier))
    return bool(
        not cue.search(clause.in_context(guess=False))
        or (clause.kind == "order_cancel" and of_a_charge)
        or (clause.kind == "payment_method" and _FOR_A_DIFFERENCE.search(clause.words))
    )


def _is_hedged(clause: Clause, before: str, said: str, after: str) -> bool:
    earlier, sentence = cues.plain(clause.earlier), cues.plain(clause.sentence)
    # "Can I return this and exchange that?" asks twice, unless the second half makes its own request.
    carried = not re.search(r"\b(?:i|please|you)\b", before) and (
        _WONDERING.search(earlier) or _FORBIDS.search(earlier)
    )
    asks = (clause.words.endswith("?") and not _POLITE.search(sentence)) or _TAG_QUESTION.search(sentence)
    return bool(
        carried
        or asks
        or _WONDERING.search(before + said)
        or _CONDITION.search(sentence)
        or cues.NEGATIVE.search(before)
        or SECOND_THOUGHTS.search(after)
        or CORRECTION.search(after)
        or (clause.kind != "invoice" and _ALTERNATIVE.search(after))
    )


def demands_a_remedy(words: str) -> bool:
    """Asking why is a question, but "why did you charge me twice, fix it" is not."""
    return bool(_WHY_AND_FIX_IT.search(words) and not (_CONDITION.search(words) or SECOND_THOUGHTS.search(words)))


def is_doubtful(clause: Clause) -> bool:
    return bool(cues.NEGATIVE.search(clause.in_context()) or _WONDERING.search(clause.words))
