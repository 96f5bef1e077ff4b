"""Reads postal addresses by their structure: a postal code, the stretch that leads up to it, and what trails it.

Every word of that stretch is kept, in the order that it was written. The split into parts may be wrong, but is never lossy.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ....shop.countries import country_code, is_region
from ...tools.account import NewAddress

_POSTAL_CODE = re.compile(
    r"(?i)(?<![\w#$€£./@+-])(?:\d{4} ?(?-i:[A-Z]{2})(?= \w)|\d{4,5}-\d{3,4}|\d{2}-\d{3}|\d{4,6}"
    r"|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|[a-z]\d\d [a-z][a-z\d]\d[a-z\d])(?![\w@]|[-./]\d)"
)
_UNIT_WORD = r"(?:apt|apartment|flat|unit|suite|ste|floor|room|building|bldg)\b\.?"
_UNIT = re.compile(
    rf"(?i)(?:\b{_UNIT_WORD} ?#?(?:\d{{1,4}}[a-z]?|[a-z]\d{{0,3}})|\b\d\d?\w\w floor|(?<=, )#\d{{1,4}}[a-z]?"
    r"|\b(?:attn|c/o)[.:]?(?-i: [A-Z]\w+){1,3})\b"
)
_LABEL = re.compile(
    r"(?i)\b(?:street|city|town|state|province|country|line \d) ?:(?<![\w] street:)"
    r"|\b(?:and )?(?:the |my )?(?:zip|post(?:al)? ?code)(?: code)?(?: is)?\b:?|(?-i: in (?=[A-Za-z]{3}))"
)
# An address starts right after a word that leads in to it. After other prose, it starts at the next comma or number.
_LEADS_IN = (
    r"\b(?:to|is|it'?s|be|says|shows|have|from|use|now|address|instead of|not|(?-i:(?<![A-Z][a-z]{2} )(?<!\d ))at)\b"
    r"|[:!?]|\s[-\u2013\u2014>]+\s"
)
_PROSE = r"\b(?:i|we|my|our|you|your|it|this|was|for|please|pls|moved?|order|thanks?|thx|instead|as|so|but|if)\b|(?-i:\b(?:and|or) (?=\d))"
_IN_A_STREET_NAME = r"(?-i:(?<=\d )[A-Z][a-z]* [A-Z][a-z])"  # "1200 I St"
_BOUNDARY = re.compile(rf"(?i)(?!{_IN_A_STREET_NAME})(?:({_LEADS_IN})|{_PROSE})")
_OLD = re.compile(
    r"(?i)\b(?:from(?! now)|out of|left|old|wrong|previous|instead of|not|no longer|used to|currently|says|shows|you have"
    r"|\w+n't (?:live|be)\w*)\b(?: (?:address|one|is|was|live|living|at|to))*[\s:,]*$"
)
_LONGEST = 200
_MOST_TRIED = 12


@dataclass(frozen=True, slots=True)
class Written:
    address: NewAddress
    is_old: bool
    """The words before it say that the customer has left it."""


def read_addresses(text: str) -> tuple[list[Written], str]:
    """Also gives what is left of the text without them."""
    if not _POSTAL_CODE.search(text):
        return [], text
    rest = re.sub(r"\s*\n\s*", ", ", re.sub(r"[^\S\n]+", " ", text))
    rest = re.sub(r" ?,[ ,]*", ", ", _LABEL.sub(", ", rest))
    found, unread = [], len(rest)
    # From the right, so that a long house number is not taken for a postal code.
    for code in list(_POSTAL_CODE.finditer(rest))[: -_MOST_TRIED - 1 : -1]:
        if code.end() <= unread and (read := _around(code, rest)):
            address, unread, end = read
            found.append(Written(address, bool(_OLD.search(rest[:unread][-60:]))))
            rest = f"{rest[:unread]}; {rest[end:]}"
    if len(found) == 1 and (unit := _UNIT.search(rest)) and not _UNIT.search(" ".join(found[0].address.parts())):
        line2 = ", ".join(filter(None, (found[0].address.line2, unit[0])))
        found = [Written(found[0].address.model_copy(update={"line2": line2}), found[0].is_old)]
    return found[::-1], rest


def _around(code: re.Match[str], text: str) -> tuple[NewAddress, int, int] | None:
    start = _start(text, code.start())
    parts = [part.strip(' "') for part in re.split(r"[,()]", text[start : code.start()]) if part.strip(' ."')]
    if not parts or re.search(rf"(?i)\b(?:{_UNIT_WORD}|box)$", parts[-1]):
        return None
    fields, end = {"postal_code": code[0], "region": _take_region(parts, code[0])}, code.end()
    for words, until in _trailing(text, end):
        follows_closely = end == code.end() and text[end] == " " and code[0][0].isdigit()
        if _UNIT.fullmatch(words):
            fields["line2"] = words
        elif _is_country(words) and "country" not in fields:
            fields["country"] = words
        elif follows_closely and not fields["region"] and (words[0].isupper() or text[start:end].islower()):
            fields["city"] = words  # As in most of Europe.
        elif "city" in fields and not fields["region"] and is_region(words, code[0]):
            fields["region"] = words
        else:
            break
        end = until
    city = fields.get("city") or _take_city(parts, is_certain=bool(fields["region"]) or not code[0].isdigit())
    street = ", ".join(parts)
    if len(city) < 3 or not re.search(r"[^\W\d]{2}", street) or not (re.search(r"\d", street) or len(parts) > 1):
        return None
    # A flat, a building or a company that stands before the street stays before it.
    last = next(
        (at for at, x in enumerate(parts) if re.search(r"\d\w* \D|\D \d", x) and not _UNIT.match(x)), len(parts)
    )
    line2 = ", ".join(filter(None, (*parts[last + 1 :], fields.get("line2"))))
    return NewAddress(**fields | {"line1": ", ".join(parts[: last + 1]), "line2": line2, "city": city}), start, end


def _start(text: str, end: int) -> int:
    start, is_prose = max(end - _LONGEST + 20, 0), end > _LONGEST
    for boundary in _BOUNDARY.finditer(text, start, end):
        start, is_prose = boundary.end(), not boundary[1]
    stretch = text[start:end]
    before_number = re.split(rf"(?i)\d|\b{_UNIT_WORD}|\bp\.? ?o\.? box", stretch)[0]
    sentences = re.match(r"(?:.*[^\W\d]{4})?\.[ ,]", before_number)
    in_lower_case = re.match(r"[^A-Z]*, ", before_number) if not stretch.islower() else None
    prose = re.match(r"[^,]*,?", before_number) if is_prose else None
    return start + max(each.end() if each else 0 for each in (sentences, in_lower_case, prose))


def _trailing(text: str, end: int) -> Iterator[tuple[str, int]]:
    """The short runs of words after a postal code, each with where it ends."""
    while run := re.compile(r"[ ,(]+((?:(?:St|Apt)\. |[\w#/'-]|\.(?=\w)| (?=[\w#])){1,60})\)?").match(text, end):
        words = re.split(rf"(?i)(?:^| )(?:{_LEADS_IN}|{_PROSE}|and\b)", run[1])[0]
        first, _, last = words.rpartition(" ")
        words = first if first and _is_country(last) and not _is_country(words) else words
        if not words:
            return
        end = run.start(1) + len(words)
        yield words, end


def _is_country(words: str) -> bool:
    in_britain = words.lower() in ("england", "scotland", "wales", "northern ireland", "great britain")
    is_a_word = len(words) <= 3 and not words.isupper() and words.lower() not in ("us", "usa", "uk")
    return in_britain or words.lower() == "united states of america" or bool(country_code(words) and not is_a_word)


def _take_region(parts: list[str], postal_code: str) -> str:
    words = parts[-1].split()
    for count in (3, 2, 1):
        region, before = " ".join(words[-count:]), " ".join(words[:-count])
        left = [*parts[:-1], *filter(None, [before])]
        # In "5 Main St, New York 10001" it is the city.
        has_city = left and (len(region) <= 3 or before or not re.search(r"\d", left[-1]) or len(left[-1].split()) > 3)
        if has_city and len(region) > 1 and is_region(region, postal_code):
            parts[:] = left
            return region
    return ""


def _take_city(parts: list[str], *, is_certain: bool) -> str:
    if len(parts) > 1 and not re.search(r"\d", parts[-1]):
        return parts.pop()
    import usaddress  # It loads a model, which an address with commas does not need.

    # It finds where a city's name starts best if a state follows, and its guess holds for other countries too.
    labelled = usaddress.parse(f"{', '.join(parts)}{' CO' if is_certain else ''} 80202")
    words = parts.pop().split()
    count = sum(label == "PlaceName" for _, label in labelled) or int(is_certain and len(words) > 3)
    count = min(count, len(words) - 1)
    parts.append(" ".join(words[: len(words) - count]))
    return " ".join(words[len(words) - count :])
