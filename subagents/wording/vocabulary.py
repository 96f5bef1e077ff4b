"""The words by which claims are told from harmless text.

The first lists say which clauses need a look. The others say what may be said in them, so a word that is missing from
those gets a harmless text withheld, and lets no claim through.
"""

import re
from collections.abc import Mapping

WORD = re.compile(r"[$€£]|\w+(?:-\w+)*")


def words_of(text: str) -> list[str]:
    """A currency sign counts as one."""
    return WORD.findall(text)


def mentions(text: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_of(text))


def any_of(patterns: Mapping[str, str]) -> re.Pattern[str]:
    """Each is filed under an example of it, which is only for the reader."""
    return re.compile("|".join(patterns.values()), re.IGNORECASE)


def _list(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _nouns(text: str) -> frozenset[str]:
    return _list(text) | {f"{word}s" for word in text.split()}


def _verbs(text: str) -> frozenset[str]:
    """With every regular ending. Some of the results are not English, which does no harm."""
    stems = {stem for x in text.split() for stem in (x, x.removesuffix("e"), x + x[-1], re.sub("y$", "i", x))}
    return _nouns(text) | {stem + ending for stem in stems for ending in ("es", "ed", "ing")}


# What needs a look.

ACTS = _verbs("""
    refund reimburse credit cancel process reprocess issue reissue initiate open create update change modify amend
    adjust upgrade exchange replace substitute swap switch redirect reroute email e-mail send resend approve submit
    escalate forward transfer apply reverse void waive arrange schedule resolve correct add remove delete complete
    finalize finalise authorize authorise handle return enable execute action expedite grant solve accomplish restore
    notify
""")

DEEDS = _list("sent resent done sorted success successful underway") | {x for x in ACTS if x.endswith("ed")}
"""A claim wherever they are asserted, with a subject or without."""

REMEDIES = _nouns("""
    refund reimbursement money fund credit voucher replacement label invoice exchange swap return cancellation change
    modification request complaint case duplicate difference transfer alert notification
""")
"""What only an action brings about, so that almost anything asserted of one is news of that action."""

GRANTS = _nouns("refund credit label replacement voucher money")
"""The remedies that a customer is given."""

MATTERS = REMEDIES | _nouns("""
    order parcel package charge payment fee bill balance card account bank statement address subscription point inbox
    mailbox shipping postage record
""")
STAFF = _nouns("team colleague agent manager supervisor someone billing warehouse courier driver department")
STAND_INS = _list("it that this they everything all one yours")
CURRENCIES = _list("$ € £")
SIGNS_OF_CHANGE = _list("now longer anymore again instead extra back off new nothing")

IRREGULAR_PARTICIPLES = _list("""
    sent resent put set reset made given taken done undone redone paid repaid got gotten had let cut thrown gone dealt
    held withheld withdrawn written struck run brought bought left kept spoken shut split sold won torn begun seen lent
    fed rung
""")

# What may be said.

LOOKING_AND_TALKING = _verbs("""
    look check search review locate find see verify authenticate confirm identify retrieve fetch access examine inspect
    read gather collect obtain extract compare calculate recalculate compute count determine match filter narrow
    investigate explore notice note mention list ask discuss explain state describe outline summarize summarise clarify
    provide share present show suggest recommend advise propose offer answer respond reply remind inform walk guide
    quote assume interpret mean understand know think believe recall hear hope wish want need require expect appreciate
    value thank apologize apologise regret empathize sympathize recognize acknowledge help assist support try attempt
    retry encounter experience miss overlook wait await focus double-check recheck re-check select choose exclude follow
    start begin continue consider interact stand include feel imagine guess suppose suspect realize realise agree admit
    repeat reiterate recap emphasize stress highlight estimate evaluate assess analyze analyse validate cross-check scan
    browse view spot detect discover learn lack aim strive prefer love enjoy respect encourage invite urge welcome trust
    wonder misinterpret misstate misquote talk chat tell
""") | _list("""
    misspoke use using address addressing write found saw seen understood knew thought heard meant said chose
    chosen misunderstood misread
""")
"""What the shop's side may do, has done or will do."""

HABITS = _list("accept ship deliver sell carry stock charge take work allow keep process")
"""What the shop may say of itself in the simple present: "we ship on Mondays"."""

MANNERS = _list("""
    sorry happy glad pleased delighted here able unable afraid sure aware ready available open welcome right correct
    having more eligible interested concerned worried satisfied unsure certain comfortable okay ok limited allowed
    authorized responsible committed grateful thankful confident curious familiar positive designed supposed required
    obliged free well an a the
""")
"""What "I am" and "you are" may go on with."""

QUALITIES = _list("""
    available unavailable eligible ineligible doable editable possible impossible allowed permitted required needed
    necessary optional limited restricted subject based valid invalid correct incorrect right wrong accurate sufficient
    insufficient enough free irreversible permanent separate different same identical similar equal higher lower cheaper more less
    greater larger smaller closest cheapest important helpful useful best better easy easier fine okay ok good great
    clear unclear understandable frustrating disappointing urgent temporary likely unlikely able unable sorry acceptable
    compatible suitable expensive costly affordable reasonable normal common standard typical usual unusual strange odd
    confusing inconvenient convenient unfortunate annoying stressful difficult hard tricky simple straightforward true
    mandatory essential crucial relevant applicable related comparable consistent inconsistent unique specific special
    popular nice wonderful lovely perfect ideal excellent interesting kind thoughtful fair worth short long low high
    heavy light big small large close old older noted understood immediate positive negative zero as per within outside
    about around approximately between under above below because what how why where
""")
"""What anything may be said to be."""

RECORDED = _list("""
    pending delivered shipped shipping dispatched packed prepared placed ordered purchased bought paid charged billed
    made sold priced listed marked shown found located retrieved verified authenticated identified provided specified
    associated linked tied used expected estimated fulfilled damaged broken defective faulty lost missing late delayed
    overdue due final active waiting awaiting going included status part order item size in on at for by with from out
    of to there here arrived a an the your our its their one two three four five six several multiple some no any other another
    this that these those
""")
"""What the records may say of an order, a charge or an account, but not of a remedy."""

RECENT = _list("""
    pending delivered shipped shipping dispatched packed prepared marked found located retrieved verified authenticated
    identified provided delayed lost damaged waiting in with
""")
"""What may follow "has been" or "is being", which is how news is told."""

DESCRIBING = _verbs("""
    include contain consist cost total amount equal exceed cover depend require need allow permit apply qualify mean
    seem look sound indicate say state match differ vary correspond belong refer relate involve remain stay expire offer
    support help ensure prevent affect cause feature fit meet lack use want prefer happen occur fail exist
    represent describe concern explain specify mention start become turn follow
""") | _list("said meant locks work works result results")
"""Verbs that tell how things stand."""

SHOWING = _verbs("show appear list arrive ship")
"""These describe an order, but give news of a remedy: "the credit appears on your statement"."""

DESCRIBING_PHRASES = any_of(
    {
        "comes to $5": r"\b(?:comes?|came) (?:to|in|with)|\b(?:brings?|makes?) (?:the|your) (?:\w+ )?total|\bsaves? \S",
        "takes a few days": r"\b(?:takes?|took) (?:\d|about|up to|a (?:few|moment|while)|some|time|longer)",
        "falls within the window": r"\bfalls? (?:within|under|outside)|\bappears? (?:to|that)|\bdue to|\bmakes sense",
        "set to ship": r"\bset to (?!the new|your new)",
    }
)
