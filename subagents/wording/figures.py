"""Finds amounts, dates and identifiers that the evidence lacks."""

import calendar
import re
from collections import Counter
from collections.abc import Iterator

from ..amounts import MONEY
from .arithmetic import derived, follows_from
from .evidence import TOKEN, Evidence, in_stock, members, number, priced

_MONTH_NAMES = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in calendar.month_name[1:]).lower()
_DAY = re.compile(
    rf"(?i)\b(?:({_MONTH_NAMES})\.? (\d\d?)(?:st|nd|rd|th)?|(\d\d?)(?:st|nd|rd|th)? (?:of )?({_MONTH_NAMES}))\b(?:,? (\d{{4}}))?"
)
_CENTS = re.compile(r"(?<![\w.,])(\d[\d,]{0,12}\.\d\d)(?![\w]|\.\d)")
_TIMES = re.compile(r"\b(\d) ?[x\u00d7] ?[$€£]+(\d[\d,]*(?:\.\d\d)?)")
_LINK = re.compile(r"@|://|\w\.[a-z]{2,}")

# Digits that state no fact.
_NUMBERING = re.compile(
    r"(?im)^[ -]{0,8}\d\d?[.)] |(?<![^\s(])\d\) |\b(?:option|line|step|item)s?[ _]\d(?:-\d)?\b(?![.,]\d)| \d:(?!\d)"
    r"|(?<=[a-z]) \d$(?=\n- )|\b1-\d\b(?![-./]\d| (?:business|working|day|week|hour|month))"
)
_FORM_WORDS = re.compile(
    r"\baddress[12]\b|\b[a-z_]{3,40}_(?:\d|12345\d*)\b|\blast[ _]?4(?=[ _]digits)|\b\d-digit\b|\byou@example\.com\b"
)
_PLACEHOLDER = re.compile(r"[A-Za-z_]*0{5,}\d?")
_EXAMPLE = re.compile(r"(?i)\b(?:e\.g\.|for example|format|looks like '?(?=\w*\d{5})|ids? like)[^.;)?\n]{0,60}")

# Ways to write what the records hold.
_ENDING = re.compile(r"(?i)\b(?:ending|ends) (?:in |with )?(\d{3,9})\b")
_COUNT = re.compile(
    r"(?i)(?<![\w.,$€£-])(\d\d?) ((?:(?!of |\w+s )[a-z-]+ ){0,3}?(item|order|charge|option|variant)s?)\b"
)
_COUNT_FIELD = re.compile(r"(?i)(?:options|variants|available)\w{0,20} ?: ?([1-9]\d?)\b(?![.,]\d)")
_ONE = re.compile(r"(?<![\w.,-])1x? (?=[a-z])(?!business|working|day|week|month|hour|point|item|order|charge)")
_RANGE_OR_SIZE = re.compile(r"(?:size-)?([\d.]{1,5})(?:-([\d.]+)|(?:-[a-z]+)*|[hxL])")
_OPTIONS = re.compile(r"(?<![\w/.:-])(?=[\w/-]{0,40}[A-Za-z])[\w-]+(?:/[\w-]+)+")

# Where the customer's own figure is repeated as theirs, and not vouched for.
_ECHO = re.compile(
    r"(?i)\b(?:check|look|find|search|you(?: have|'ve)? (?:mentioned|said|gave|want|would like)|you'd like)\b"
    r"(?:(?!\b(?:but|so|which|is|are|was|has|have|shows?)\b)(?:[^.;!?\n]|\.\w)){0,200}"
)
_SEARCHING = re.compile(
    r"(?i)\b(?:(?:let me|let's|I'll|I will|need to|unable to|tried to|attempted to|can't|cannot|couldn't|don't) (?:\w+ ){0,3}"
    r"(?:check|look|find|locate|retrieve|access|search|see)|(?:not|n't) found)\b"
)
_BUDGET = re.compile(
    r"(?i)\b(?:under|below|above|less than|more than|greater than|more expensive than|(?:limit|budget) of) [$€£]([\d,]+)(?!\.?\d)"
    r"|[$€£]([\d,]+) (?:limit|budget)"
)
_MONEY_TALK = re.compile(
    r"(?i)\b(?:refund|reimburs|owe|due\b|back\b|credit(?![ _]card)|eligible|entitled|qualif|paid|(?:over)?charged|balance)"
)
_IN_WORDS = re.compile(
    r"(?i)\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen|\w{3,5}ty|hundred|thousand|million) "
    r"(?:dollars?|euros?|bucks)\b|[$€£][\d.,]{1,15}(?:k| ?(?:hundred|thousand|million))\b"
)


def unsupported(text: str, evidence: str, typed: str = "") -> str | None:
    """The first amount, date or identifier in the text that the evidence lacks. `typed` is what the customer wrote."""
    text = _NUMBERING.sub(" ", text)
    for match in _DAY.finditer(text):
        month = [name.lower() for name in calendar.month_abbr].index((match[1] or match[4])[:3].lower())
        iso = f"{match[5] or ''}-{month:02}-{int(match[2] or match[3]):02}"
        if iso not in evidence and match[0] not in evidence:
            return f"the date {match[0]!r} is not in the records"
    if spelt := _IN_WORDS.search(text):
        return f"the amount {spelt[0]!r} must be in digits"
    shown, theirs = Evidence(evidence), Evidence(typed)
    text = _BUDGET.sub(lambda x: " " if _is_their_budget(x, theirs) else x[0], _DAY.sub(" ", text))
    text = _CENTS.sub(r"$\1", text)
    return _unsupported_amount(text, shown) or _unsupported_token(text, shown, theirs)


def _is_their_budget(bound: re.Match[str], theirs: Evidence) -> bool:
    return number(bound[1] or bound[2]) in theirs.amounts and not _may_be_owed(bound)


def _may_be_owed(figure: re.Match[str]) -> bool:
    """Whether its sentence speaks of money that is due or paid. There a figure gets no benefit of the doubt."""
    before = re.split(r"[.!?]\s(?<!e\.g\. )|\n", figure.string[max(0, figure.start() - 200) : figure.start()])[-1]
    after = re.split(r"[.!?]\s|\n", figure.string[figure.end() : figure.end() + 200])[0]
    return bool(_MONEY_TALK.search(f"{before}{figure[0]}{after}"))


def _unsupported_amount(text: str, evidence: Evidence) -> str | None:
    """A sum or difference passes only if the text gives or names its parts: some records would add up to any figure."""
    amounts = [(match[0], number(match[1] or match[2])) for match in MONEY.finditer(text)]
    parts = [amount for _, amount in amounts if amount >= 0 and amount in evidence.amounts]
    if len(parts) == len(amounts):
        return None
    from_records = {abs(each) for each in derived(text.casefold(), set(parts), evidence.records)}
    worked_out = [amount for _, amount in amounts if amount in from_records and amount not in parts]
    worked_out += [int(x[1]) * number(x[2]) for x in _TIMES.finditer(text) if _is_a_quantity(x, evidence)]
    for words, amount in amounts:
        if amount in parts or amount in worked_out:
            continue
        if not any(follows_from(amount, x) for x in (parts, worked_out, [*parts, *worked_out])):
            return f"the amount {words!r} is not in the records, nor a sum or difference of prices that the text gives"
        worked_out.append(amount)
    return None


def _is_a_quantity(times: re.Match[str], evidence: Evidence) -> bool:
    """As in "2 x $30", of an order that has as many lines."""
    most = max(_counts("", "item", evidence), default=0)
    return number(times[2]) in evidence.amounts and (int(times[1]) <= most or not _may_be_owed(times))


def _unsupported_token(text: str, evidence: Evidence, theirs: Evidence) -> str | None:
    text = MONEY.sub(" ", _TIMES.sub(lambda x: " " if _is_a_quantity(x, evidence) else x[0], text))
    text = _EXAMPLE.sub(_without_samples, _FORM_WORDS.sub(" ", text))
    text = _ECHO.sub(lambda echo: TOKEN.sub(lambda x: " " if _is_echoed(x[0], echo, theirs) else x[0], echo[0]), text)
    if _SEARCHING.search(text):
        text = TOKEN.sub(lambda x: " " if _is_their_identifier(x[0], theirs) else x[0], text)
    text = _ENDING.sub(lambda x: " " if re.search(rf"(?:card|paypal)_\d*{x[1]}\b", evidence.text) else x[0], text)
    text = _COUNT.sub(
        lambda x: x[2] if int(x[1]) in filter(None, _counts(x[2].lower(), x[3].lower(), evidence)) else x[0], text
    )
    text = _COUNT_FIELD.sub(lambda x: " " if int(x[1]) in _counts("", "option", evidence) else x[0], text)
    text = _ONE.sub("a ", text)
    # Options such as "i7/8GB" are known one by one. A date or a link is not.
    text = _OPTIONS.sub(lambda x: x[0].replace("/", " "), text)
    for token in TOKEN.findall(text):
        if (re.search(r"\d", token) or _LINK.search(token)) and not _is_known(token, evidence):
            return f"{token!r} is not in the records"
    return None


def _is_echoed(token: str, echo: re.Match[str], theirs: Evidence) -> bool:
    return theirs.holds(token) and (_is_their_identifier(token, theirs) or not _may_be_owed(echo))


def _without_samples(example: re.Match[str]) -> str:
    """A made-up number may show what to type. A link is never only a sample, and a verb makes it a statement."""
    if re.search(r"\b(?:is|are|was|has|have|will|takes?|arrives?)\b", example[0]):
        return example[0]
    sample = r"[A-Za-z]\d+|\d{5,}" if _may_be_owed(example) else r"[A-Za-z]?\d+[a-z]{0,2}"
    return re.sub(rf"(?<![\w@/:-])(?:{sample})(?![\w@/:%-]| (?:point|day|business))", " ", example[0])


def _is_their_identifier(token: str, theirs: Evidence) -> bool:
    """They may have left out its first letter."""
    is_an_identifier = token[0].isalpha() or (len(token) >= 5 and number(token) not in theirs.amounts)
    return is_an_identifier and (
        theirs.holds(token) or (len(token) > 5 and token[0].isalpha() and theirs.holds(token[1:]))
    )


def _is_known(token: str, evidence: Evidence) -> bool:
    if evidence.holds(token) or _PLACEHOLDER.fullmatch(token):
        return True
    halves = _RANGE_OR_SIZE.fullmatch(token)
    return bool(halves and all(evidence.holds(half) for half in halves.groups() if half))


def _counts(phrase: str, noun: str, evidence: Evidence) -> Iterator[int]:
    """How many of these there are, by any record."""
    if noun == "order":
        statuses = Counter(str(x["status"]) for x in evidence.records if "status" in x)
        yield from (count for status, count in statuses.items() if status in phrase)
    for record in evidence.records:
        if noun in ("option", "variant"):
            yield sum(map(in_stock, priced(record, "variants")))
        else:
            yield len(members(record, f"{noun}s") or members(record, "lines" if noun == "item" else ""))
