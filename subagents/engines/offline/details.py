"""Picks addresses, order numbers and the names of things out of a customer's words."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

from babel import Locale

from ....shop import Order
from ...amounts import MONEY
from ...tools.account import EMAIL, NewAddress
from .numbers import possible_numbers, real_numbers

_USA = ("united states of america", "united states", "usa", "us")
_COUNTRIES = (*_USA, *Locale("en").territories.values(), "UK", "England", "Scotland", "Wales", "Deutschland")
_COUNTRY = rf"(?:[ ,]*\n? *(?:country: *)?(?P<country>{'|'.join(map(re.escape, sorted(_COUNTRIES, reverse=True)))})(?![\w'-]))?"
_UNIT = r"(?:(?:apt|apartment|flat|unit|suite|ste|floor|room)\b\.? ?#?|(?<=[,\n] )#)(?:\d{1,4}[a-z]?|[a-z]\d{0,3})\b"
_POSTAL = r"\d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|(?<=NSW |VIC |QLD |TAS |ACT | [WS]A | NT )\d{4}"
_NUMBER = r"\d{1,6}(?:[-/]\d{1,4})?[a-z]?(?=,? +(?:[^\W\d]|\d+(?:st|nd|rd|th)))"
_NOT_A_PLACE = r"(?!\b(?:to|at|order|instead|is|not|please|my|and|from|i|for|was|it|thanks|also)\b)"
_WORD = rf"{_NOT_A_PLACE}[^\W\d][\w.'-]{{0,30}}"
_ADDRESS = re.compile(
    rf"(?<![\w#$./-])(?:(?P<unit>{_UNIT})[\s,]+)?(?<!\d,)(?<!order )(?P<place>(?:p\.?o\.? box \d{{1,6}}|{_NUMBER})"
    rf"(?:{_NOT_A_PLACE}[\w\s,.:#'/-]){{5,120}}?)[\s,]+(?<![#])(?P<postal>{_POSTAL})\b"
    rf"(?:[\s,]+(?P<late_unit>{_UNIT}))?{_COUNTRY}",
    re.IGNORECASE,
)
# As in most of Europe: "Hauptstraße 5, 10115 Berlin" or "12 rue de Rivoli, 75001 Paris".
_POSTAL_CODE_FIRST = re.compile(
    rf"(?<![\w#$.])(?P<street>\d{{1,4}}[a-z]?,?(?: {_WORD}){{2,5}}"
    rf"|(?:^|(?<=: )|(?<=\n)|(?<=\bto )|(?<=\bis ))(?:{_WORD},? ){{1,4}}\d{{1,4}}[a-z]?)"
    rf"(?:, *|,? *\n *)(?P<postal>\d{{4}} ?(?-i:[A-Z]{{2}})|\d{{4,5}}) "
    rf"(?P<city>{_WORD}(?: (?-i:[A-Z]\w+|am|an der|de|sur)\b){{0,3}}){_COUNTRY}",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"(?i)\b(?:city|town|state|province|zip|(?:zip|post|postal) ?code):|\b(?:zip(?: code)?|postcode)$|,? in(?= [a-z]+)"
)
_OLD = re.compile(
    r"(?i)(?:\b(?:from|out of|left|(?:old|wrong|incorrect|previous) (?:address|one)(?: is| was)?|instead of|rather than|"
    r"not(?: to| at)?|currently|says|shows|you have|(?:listed|shown|showing|down) as)|"
    r"(?:used to|no longer|not|n\W?t)(?: live| living| be)? at)[\s:]*$"
)
_CALLED_OLD = re.compile(
    r"(?i),? (?:which )?(?:is|was) (?:my |the |an )?(?:old|wrong|incorrect|previous|no longer|not)\b"
)
_DETERMINER = r"(?:the|my|this|that|these|those|an?|our|some)"
_NAMED_THING = re.compile(rf"(?<!\bon )(?<!\bin )(?<!\bat )(?<!\bto )(?<!\bwith )\b{_DETERMINER}(?= ([a-z]+))")
# Wider than the above: wherever the name of a product, a seller or a month could stand.
_POSSIBLE_THING = re.compile(
    rf"\b(?:{_DETERMINER}|for|from|at|of|return|returning|exchange|cancel|bought|ordered|purchased|last|(?:twice|charges?) (?:on|in|by))"
    rf"(?= (?:(?:{_DETERMINER}|new|old|last|recent|other|same|two|\d+|damaged|broken|faulty|defective) )*([a-z]+))"
)
_SUBJECT = re.compile(r"\b([a-z]+)(?<!ly)(?=:| (?:was |were |got |has |double[ -])*(?:charged|billed))")
_NOT_THINGS = frozenset(
    """the my this that these those a an our some them you your me us something anything everything all both but because
    as so if in at from with by or since which what when where how why now today yesterday week also too again just only
    i are were have had does did do can could would will should be not no twice double two times once asap thanks thank
    bit lot while reason question request error glitch look looks like seems shows showing says there here single
    transactions payments purchases invoices receipts refunds duplicates duplicated charged billed statements checkout
    store shop site app email mail phone number balance total price cost person customer help course multiple several
    identical delivered shipped placed made sent got went never still already possible future
    out up been being get getting am we guys then subject re hi hello dear team urgent note ps name stuff goods bills id""".split()
)
_GENERIC = frozenset(
    """order orders item items product products thing things purchase package parcel delivery shipment refund money
    return exchange replacement charge charges payment card bank credit debit account statement bill invoice
    receipt copy status address one same whole entire full duplicate double second extra other first last latest
    recent next pending new old wrong is was has please and to for of on back i it amount difference box way
    problem issue mistake shipping tracking label time moment mind most current upcoming two cancellation
    arrived came visa mastercard paypal transaction billing system website few different larger smaller bigger
    size small medium large colour color damaged broken faulty defective""".split()
)


def on_one_line(text: str) -> str:
    """Joins each address's lines to one another, and to the words that lead up to it."""
    for form in (_POSTAL_CODE_FIRST, _ADDRESS):
        text = form.sub(lambda match: "\0" + re.sub(r",?\s*\n\s*", ", ", match[0]), text)
    return re.sub(r"(?<=[\w:])\s*\n\s*\0", " ", text).replace("\0", "")


def addresses(text: str) -> list[NewAddress]:
    """Each whole address in the text, other than one that the customer is moving from."""
    found, taken = [], set[int]()
    for match in _ADDRESS.finditer(text):
        address = _parsed(_LABEL.sub(",", match["place"]), match["postal"])
        # With no state in it, "12 rue de Rivoli, 75001" is not yet the whole address.
        if address and (len(address.region) == 2 or not _POSTAL_CODE_FIRST.match(text, match.start("place"))):
            taken.update(range(*match.span()))
            line2 = address.line2 or match["unit"] or match["late_unit"] or ""
            found.append((match, address.model_copy(update={"line2": line2, "country": match["country"] or ""})))
    for match in _POSTAL_CODE_FIRST.finditer(text):
        if taken.isdisjoint(range(*match.span())):
            place = {"line1": match["street"], "city": match["city"].rstrip("."), "country": match["country"] or ""}
            found.append((match, NewAddress(**place, postal_code=match["postal"])))
    return [
        address
        for match, address in found
        if not (_OLD.search(text[: match.start()][-30:]) or _CALLED_OLD.match(text, match.end()))
    ]


def is_doubtful(address: NewAddress, text: str) -> bool:
    """Digits alone could be any country's postal code, and "Jordan" below a US address is rather a name."""
    if re.search(rf"(?i)\b{_UNIT}", _ADDRESS.sub("", _POSTAL_CODE_FIRST.sub("", text))):
        return True  # A flat's number that stands apart from the address would be lost.
    if not re.fullmatch(r"[\d-]+", address.postal_code):
        return False
    if address.region:
        return address.country.lower() not in ("", "australia", *_USA)
    return not address.country


def _parsed(before_postal_code: str, postal_code: str) -> NewAddress | None:
    before_postal_code = re.sub(r"^(\d+\w?),", r"\1", before_postal_code)
    parts = [" ".join(part.split()) for part in re.split(r"[,\n]", before_postal_code) if part.strip()]
    if not re.match(r"\d{5}", postal_code):
        province = re.fullmatch(r"(?i)(.*?) ?\b(AB|BC|MB|N[BLST]|ON|PE|QC|SK|YT|NSW|VIC|QLD|TAS|ACT|[WS]A)", parts[-1])
        parts[-1], region = province.groups() if province else (parts[-1], "")
        if len(parts := list(filter(None, parts))) < 2:
            return None
        line2 = ", ".join(parts[1:-1])
        return NewAddress(line1=parts[0], line2=line2, city=parts[-1], region=region, postal_code=postal_code)

    import usaddress  # It loads a model, which most messages do not need.

    fields: dict[str, list[str]] = {"line1": [], "line2": [], "city": [], "region": []}
    labels = {"PlaceName": "city", "StateName": "region"}
    words = f"{', '.join(parts)} {postal_code}"
    for word, label in usaddress.parse(words)[:-1]:
        field = "line2" if label.startswith(("Occupancy", "Subaddress", "Building")) else labels.get(label, "line1")
        fields[field].append(word.strip(" ,"))
    joined = {field: " ".join(found) for field, found in fields.items()}
    in_order = re.findall(r"\w+", " ".join(joined.values())) == re.findall(r"\w+", " ".join(parts))
    return NewAddress(**joined, postal_code=postal_code) if joined["line1"] and joined["city"] and in_order else None


def order_numbers(text: str, orders: Collection[Order] = ()) -> list[str]:
    """The ids of those of `orders` that the text names, and then whatever else in it could be an order's number."""
    text = EMAIL.sub(" ", text)
    real = real_numbers(text, orders)
    # Digits alone may be part of a sum or an address, so those are looked for once both are gone.
    real = {written: order for written, order in real.items() if not written.isdigit()}
    for written in real:
        text = text.replace(written, " ")
    text = MONEY.sub(" ", _POSTAL_CODE_FIRST.sub(" ", _ADDRESS.sub(" ", text)))
    text = re.sub(r"(?i)\b(?:zip|postal)(?: code)?(?: is)?[ :]*\d+", " ", text)
    real |= real_numbers(text, orders)
    others = [number for number in possible_numbers(text) if number not in real]
    return list(dict.fromkeys([*(order.id for order in real.values()), *others]))


def things(plain_text: str) -> set[str]:
    """Words that seem to name a product: "toaster" in "return my toaster"."""
    return set(_NAMED_THING.findall(plain_text)) - _GENERIC


def possible_things(plain_text: str) -> set[str]:
    """Words that could name a product, a seller or a time, and so be at odds with a guess at the order."""
    return {*_POSSIBLE_THING.findall(plain_text), *_SUBJECT.findall(plain_text)} - _GENERIC - _NOT_THINGS


def misspelt(plain_text: str, names: Collection[str]) -> dict[str, tuple[str, bool]]:
    """For each word that is one slip from a name: the name, and whether it could hardly be another word."""
    found, could_be_things = {}, possible_things(plain_text)
    for word in set(re.findall(r"[a-z]{4,20}", plain_text)) - _GENERIC - _NOT_THINGS:
        near = [name for name in names if name[0] == word[0] and abs(len(name) - len(word)) <= 1]
        for name in () if any(name.rstrip("s") == word.rstrip("s") for name in near) else near:
            shared = sum(block.size for block in SequenceMatcher(None, word, name).get_matching_blocks())
            # "Blendr" and "blneder" are the blender, but "books" may not be the boots.
            plainly = len(name) > 5 and (len(word) < len(name) or set(word) == set(name))
            if shared >= max(len(word), len(name)) - 1 and (plainly or word in could_be_things):
                found[word] = name, plainly
    return found


def stems(text: str) -> set[str]:
    return {re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e)$", "", word) for word in re.findall(r"[^\W_]+", text.lower())}
