"""The phrases that signal each kind of concern, and the few that several modules share.

Patterns are matched against `plain` text: lower case, with contractions written out and common typos put right.
"""

import re
from functools import lru_cache

from .spelling import plain as plain

Cues = tuple[tuple[str, re.Pattern[str]], ...]


def any_of(*patterns: str) -> re.Pattern[str]:
    """`~` stands for up to five words."""
    return re.compile(r"\b(?:" + "|".join(patterns).replace("~", r"(?: \S+){0,5}? ") + r")\b")


_EDIT = r"(?:chang|updat|edit|correct|fix|modif|switch|amend|set|replac|alter|add|swap)\w*"
_PERSON = (
    r"(?:human|person|agent|representative|rep|someone|somebody|manager|boss|supervisor|operator|staff|advisor|assistant|executive|"
    r"customer (?:service|support|care)|support team|employee)"
)
_PARCEL = r"(?:orders?|packages?|parcels?|deliver(?:y|ies)|shipments?|items?|purchase|goods|stuff)"
_CONTACT = r"(?:email(?: address| id)?|(?:phone|mobile|cell|telephone|contact)(?: number| details| info\w*)|(?:last |sur)?name)"
_MEANS = r"(?:card|paypal|visa|mastercard|amex|payment(?: method| option| details| type)?)"
_MONEY_BACK = r"(?:refunds?|money(?: back)?|reimbursement)"
_ADDRESS = r"(?<!email )address(?:es)?"
_HOUSE_NUMBER = r"\d+\w?(?= [a-z])"
_CHARGE = r"(?:charg(?:e|ed|es|ing)|bill(?:ed|ing|s)?|paid|pay|payments?|debit(?:ed|s)?|transactions?|deducted)"

DUPLICATE = any_of(
    rf"(?:{_CHARGE}|took|taken|went through|hit)(?: \S+){{0,7}}? "
    r"(?:twice|two times|2 times|2x|x2|double(?!.check)|a second time)(?! as much)",
    rf"(?:double|doubly|duplicated?|second|extra|two|2|repeated|identical|twice)[ -]"
    rf"(?!check|bill\b|or |days|weeks)(?:\S+ ){{0,2}}?{_CHARGE}",
    r"(?:statement|card|bank)~twice|twice (?:on|in) my (?:\w+ ){0,2}(?:statement|card|bank|bill)|charged for two",
    r"(?:the|a) duplicate(?! (?:of|copy|bill|invoice|receipt))|doubled?[ -]?(?:charged?|bill)",
)
A_CHARGE = any_of(_CHARGE)
SENT_BACK = any_of(r"returned|(?:sent|mailed|shipped|posted)~back|(?:received|got|have) (?:my|the) return")
REFUND = any_of(
    r"refund(?:ed|ing|s)?|reimburs\w+|money back|(?:pay|credit|owe) me|give me back",
    r"\d[\d.,]{0,12}\S?(?: (?!days|weeks|months)\w+)? back",
)
_UNDO = r"(?:cancel|undo|stop|withdraw|call off) (?:my|the|that|this) "
UNDOING = {"return": any_of(_UNDO + "return"), "exchange": any_of(_UNDO + "(?:exchange|replacement)")}

_ASKS_FOR_A_PERSON = any_of(
    rf"(?:speak|talk|chat)\w*(?: \S+){{0,3}}? (?:to|with) (?:\S+ ){{0,3}}?{_PERSON}",
    rf"(?:want|need|get me|give me|like|call|contact|reach) (?:an? |the |your )?(?!someone|somebody){_PERSON}",
    rf"(?:real|live|actual|human) {_PERSON}|(?:contact|reach)(?:ing)? (?:someone|somebody|support)|return my call",
)
_AWAITS_A_REFUND = any_of(
    r"(?:where|when|until|status|state|track\w*|check\w*|a?waiting|wait|update|news|happened|expecting|missing|pending)"
    rf"(?: (?!{_PARCEL}|cancel|return |want|need|like|total|much)\S+){{0,6}}? {_MONEY_BACK}",
    rf"(?:not|never|yet to) (?:\w+ )?(?:received?|got|gotten|get|see\w*|show\w*|find|ha(?:d|ve)|been)"
    rf"(?: \S+){{0,2}}? (?:{_MONEY_BACK}|refunded)",
    r"refund(?: (?!order|item|package)\S+){0,7}? "
    r"(?:status|pending|missing|not (?:\w+ ){0,2}?(?:arriv|reach|show|com|appear|receiv|there|here|process|credit|post)\w*)",
    r"(?:supposed?|meant|due|owed|promised|told)(?: \S+){0,6}? refund(?:ed)?|refunded (?:amount|money)",
    r"(?:has|is|was|did|get|find|see|about) my refund|no refund (?:is |has )?(?:show|yet)\w*|still no money",
    r"(?:not|never|to have) (?:yet )?(?:been )?(?:reversed|credited)|status of (?:my|the|a) return",
    r"return(?: \S+){0,2}? (?:show(?:s|ing|n)? up|cleared|credited|not (?:show|appear)\w*)",
)
_NEW_CONTACT_DETAILS = any_of(
    rf"{_EDIT}(?: (?!order|invoice|receipt|address)\S+){{0,3}}? (?:{_CONTACT}|phone(?= to| on|\W*$)|my number)",
    rf"(?:new|what|which) {_CONTACT}|{_CONTACT}~(?:changed?|updated?|wrong|incorrect|misspel\w+|is now|should be)",
)
_WANTS_PAPERWORK = any_of(
    r"(?<!have the )(?<!have my )(?<!with the )(?<!on my )(?<!on the )(?:invoices?|receipts?)(?! (?:shows|says|lists))",
    r"(?:copy of|send|give|show|download\w*|get|need|find\w*|locate|see|view|look (?:at|for)|(?<!double )check)"
    r"(?: me)?(?: (?!if|why)\w+){0,2} bills?|bills? (?:#|number )\d+",
)
_NEW_ADDRESS = any_of(
    rf"{_EDIT}~{_ADDRESS}|(?:new|wrong|different|incorrect|another|old|what|which) (?:\w+ )?{_ADDRESS}",
    rf"{_ADDRESS}~(?:chang\w+|updat\w+|wrong|incorrect|is now|should be)",
    rf"(?:send|ship|deliver|mail|forward|have)\w*(?: (?!back|label|invoice|receipt|refund)\S+){{0,7}}? (?:to|at):? {_HOUSE_NUMBER}",
    rf"(?:my|the|next|order|it) (?!label|invoice|refund)(?:\S+ ){{0,4}}?(?:go|goes|going|sent|shipped|delivered) to {_HOUSE_NUMBER}",
    rf"use {_HOUSE_NUMBER}~(?:street|st|road|rd|avenue|ave|lane|drive|way|court|place|boulevard|blvd)",
    r"redirect\w*|(?:i|we)(?: have| am| are)?(?: just| recently)? (?:moved|moving)(?! in with)",
)
_ANOTHER_WAY_TO_PAY = any_of(
    rf"{_EDIT}~{_MEANS}|payment (?:method|option|type)~(?:wrong|incorrect)",
    rf"(?:pay|use|put|charge)~(?:(?:different|another|other|new) (?:\w+ )?{_MEANS}|{_MEANS}~instead)",
)
_CANCELS = any_of(
    r"cancel(?:l?ing|l?ation|l)?(?! (?:my |the )?(?:subscription|account|membership|newsletter|return|charge))",
    r"(?:want|like|need|get|have|please)~cancell?ed",
)
_EXCHANGES = any_of(
    r"exchang(?:es?|ed|ing)|swap(?:ped)?|replace(?:d|ment)?|(?:different|another) (?:size|colou?r)",
    r"(?:get|have|send me) a (?:new one|(?:small|medium|large)(?=\W*$| instead| one)|(?:bigger|smaller|larger) (?:one|size))",
)
_SENDS_BACK = any_of(
    r"(?<!my )(?<!the )(?<!in )return(?:ing)?(?! (?:my|the|your|a) (?:call|email|message)| i (?:made|did)| that was)",
    r"(?:start|open|process) (?:my|the) return|(?:needs|has) to go back",
    r"(?:want|like|need)(?: to have)? (?:it|them|(?:the|an?) \w+) returned",
    r"(?:send|sending|ship|mail|take|give|bring)(?: (?!money|me |\S*[$€£]|dollars)\S+){0,4}? back",
)
_CHANGES_AN_ORDER = any_of(
    r"(?:chang(?:e|ing)|modify|edit|amend|switch|upgrade)(?! (?:of|my) mind| my password)~"
    r"(?:orders?|items?|size|colou?r|quantity|(?:shipping|delivery)(?! details| info| location)|to|for|instead)",
    r"(?:add|remove|drop|take)~(?:to|from|off) (?:my |the |this |an )?(?:\w+ )?order",
)
_AWAITS_A_PARCEL = any_of(
    r"wh?ere (?:is|are|s) (?:my|the|it|order)|where (?:my|the)~(?:is|are)|where it is|track(?:ing|ed)?",
    rf"(?:status|state of|update on|news|check(?:ing)? (?:up |in )?on|happened|waiting)~{_PARCEL}|(?:{_PARCEL}|shipping) status",
    r"(?:when|how long|how soon)(?! i (?:placed|ordered|bought|got))(?: \S+){0,7}? "
    r"(?:arriv\w+|ship\w*|deliver\w*|come|coming|get here|get my|receiv\w+|dispatch\w*)",
    rf"(?:will i|i will)(?: still)? (?:get|receive) (?:my |the )?(?:{_PARCEL}|product)|(?:supposed|due|meant) to (?:arrive|be delivered)",
    r"(?:has|have|did|is)(?! to)~(?:shipped|ship|dispatched|been sent|on (?:its|the) way)",
    rf"(?:has|have|did|was|is) (?:my|the) (?:\w+ )?{_PARCEL} (?:been )?(?:delivered|arrived?|coming|dropped)",
    r"(?:not|never|yet to) (?:\w+ )?(?:arrived?|came|come|received?|delivered|shipped|show(?:ed|n)? up|turned up|here)"
    r"(?! (?:my |the |an? )?(?:bill|code|email|promo))|(?:not|never) (?:get|got|gotten) (?:my|the|it)",
    r"(?<!it )(?<!payment )(?:is|are) (?:\w+ )?(?:late|overdue|taking (?:forever|ages))|(?<!be )delayed",
    r"(?<!to )(?<!can )(?<!please )(?<!you )delay(?! (?:it|my|the))",
    rf"{_PARCEL}~(?:lost|missing|stuck)|(?:find|locate) (?:my|the|an) {_PARCEL}",
)
_WRONG_CHARGE = any_of(
    r"over ?(?:charg|bill)\w+|disput\w+|(?:billing|payment) (?:issue|problem|error|mistake)s?",
    r"(?:subscription|fee)~added|(?:money|amount)~(?:deducted|debited)",
    r"(?:shipping|delivery|postage)(?: \S+){0,4}? (?:too|so|very|really) (?:high|expensive)",
    r"(?:was|were|been|got|am) (?:i )?(?:charged|billed)|you (?:charged?|billed) me",
    rf"{_CHARGE}~(?:wrong\w*|incorrect\w*|too much|not recogni[sz]e|did not (?:make|order|buy))",
)

# Where two overlap, the earlier one wins.
CUES: Cues = (
    *UNDOING.items(),
    ("human", _ASKS_FOR_A_PERSON),
    ("refund_status", _AWAITS_A_REFUND),
    ("billing_dispute", DUPLICATE),
    ("contact_change", _NEW_CONTACT_DETAILS),
    ("invoice", _WANTS_PAPERWORK),
    ("address_change", _NEW_ADDRESS),
    ("payment_method", _ANOTHER_WAY_TO_PAY),
    ("loyalty", any_of(r"loyalty|points|memberships?")),
    ("order_cancel", _CANCELS),
    ("exchange", _EXCHANGES),
    ("return", _SENDS_BACK),
    ("order_change", _CHANGES_AN_ORDER),
    ("order_status", _AWAITS_A_PARCEL),
    ("billing_dispute", _WRONG_CHARGE),
    ("billing_dispute", REFUND),
)


@lru_cache
def for_kinds(kinds: tuple[str, ...]) -> Cues:
    """A kind that a shop has added is signalled by its name."""
    added = set(kinds) - {"other", *(kind for kind, _ in CUES)}
    return (*((kind, any_of(re.sub("[_-]", "[ -]?", kind) + "s?")) for kind in sorted(added)), *CUES)


_FILLER = frozenset(
    """want wanted wanting need needed wish like mean meant intend ask asked asking look looking try trying going request
    requesting requested plan planning interested after expect expecting bother issue process start open send give make
    do get be been have to for in a an any the my me you it this that really actually even ever just please yet go ahead
    and or about of on with order full""".split()
)
_NEGATOR = re.compile(
    r"\b(?:(?<!can )(?<!could )(?<!why )not|no|never|no longer|without|instead|rather than|nor|neither|stop|forget|"
    r"hold off|decided against|skip)$"
)
_MISSING = re.compile(
    r"\b(?:there(?: is| are| was| were|'?s)|got|received|see|(?:i|we) (?:have|had))(?: still)? (?:no|not an?|not any) ?$"
    r"|\b(?:is|was) not (?:the|my) ?$"
)


def refuses(before: str) -> bool:
    """Whether the words before a cue turn it down: "I am not asking for a", "do not cancel or". "There is no" does not."""
    if _MISSING.search(before):
        return False
    words = before.split()[-16:]
    while words and not _NEGATOR.search(" ".join(words[-2:])):
        if (last := words.pop()) not in _FILLER:
            return False
        if last == "or" and words and words[-1] not in _FILLER:
            words.pop()
    return bool(words)


DECLINING = any_of(
    r"^\W*(?:(?:and|but|so|please) )*(?:do not(?! see| know)|never(?! got| rec))|"
    r"(?:do not (?:want|need|wish)|no need)(?: \w+)? to|friend|last (?:time|year)"
)
NEGATIVE = any_of(r"not|never|no|nobody|nothing|refuse|avoid")
ASKING = any_of(
    r"please|want|need|would like|(?:can|could|would|will) you|help|kindly|"
    r"^(?:why|what|how|when(?! (?:i|it|they|we) )|where|who|do you)"
)
NEVER_MIND = any_of(
    r"never ?mind(?! (?:the|my) \w+,? \w)|forget (?:it|that|about it)|scratch that|ignore (?:that|this)|disregard|leave it|just kidding",
    r"(?:i will|i would rather|decided to|going to|let me) keep|do not(?: bother| do (?:it|that|anything))?(?=\W*$)",
)
SMALL_TALK = re.compile(
    r"(?:\W|\b(?:hi|hiya|hello|hey|dear|there|team|support|all|sir|madam|good|morning|afternoon|evening|day|thanks?|thx|"
    r"you|so|very|much|a|lot|many|cheers|great|perfect|ok|okay|bye|goodbye|that|it|is|for|your|the|help|now|have|nice|"
    r"how|are|regards|best|kind|awesome|cool|lovely|appreciated?|i|no|nothing|else|yes|in|advance|and|again|please)\b)*+"
)
PAID_ELSEWHERE = re.compile(
    r"\b(?:refund|money)\b.*\b(?:gift card|store credit|voucher|to my paypal|(?:different|another|other|new) (?:card|account))"
)
DAMAGED = any_of(
    r"damaged?|broken?|defect\w*|faulty|cracked|dented|torn|ripped|leak\w*|smashed|shattered|scratched|stain(?:s|ed)?|dead|"
    r"(?:has|have|with) (?:a hole|holes)",
    r"(?<!code does )(?<!site is )(?<!link does )(?:not|stopped|never) (?:work\w*|turn\w* on)",
)
WRONG_ITEM = any_of(
    r"(?:sent|got|received|is)(?: me)? the wrong|(?<!ordered the )wrong (?:item|product|thing)|not what i ordered|"
    r"(?<!for my )order is wrong"
)
MISSING = any_of(
    r"(?:not|never) (?:\w+ )?(?:arrived?|came|come|received?|got|get|show\w* up|turned up|here)|missing|lost|stolen"
)
FAULTY = re.compile(rf"(?<!not )(?:{DAMAGED.pattern}|{WRONG_ITEM.pattern})(?! (?:link|page|site|website|app|code))")

_FOREIGN = frozenset(
    """quiero quisiera necesito mis pedido por favor que una para con hola gracias donde esta está dónde devolver
    je veux voudrais mon mes une est pas pour bonjour merci commande vous où ich möchte mein meine meinen bitte ist
    nicht und der das ein eine bestellung wo danke voglio vorrei mio ordine non sono grazie quero meu minha não
    uma obrigado ik mijn wil niet een het mera meri hai nahi kya karna""".split()
)
_ENGLISH = frozenset("i my the to you is it and for of please want this was not".split())


def is_foreign(words: str) -> bool:
    """Another language has words that look like cues, and negations that do not look like any."""
    said = re.findall(r"[^\W\d_]+", words)
    foreign = sum(word in _FOREIGN or max(word) > "\u036f" for word in said)
    return foreign > max(sum(word in _ENGLISH for word in said), 1)
