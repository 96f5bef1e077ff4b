"""Tells which country an address is in. People often leave it out, and then the postal code and the region narrow it down."""

import re
from dataclasses import dataclass
from functools import cache

from babel import Locale
from babel.core import get_global

from .records import Address

_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")


@dataclass(frozen=True, slots=True)
class Countries:
    possible: frozenset[str]
    likely: frozenset[str]
    """Those of the possible ones in which the address would be complete."""
    stated: bool = False


def country_code(name: str) -> str | None:
    """From an ISO code of two or three letters, or a name."""
    return _codes().get(_plain(name))


def country_name(code: str) -> str:
    return str(Locale("en").territories.get(code, code))


def countries_of(address: Address) -> Countries:
    if code := country_code(address.country):
        return Countries(frozenset([code]), frozenset([code]), stated=True)
    postal_code, region = address.postal_code.strip().upper(), _plain(address.region)
    possible = [code for code, rules in _rules().items() if rules.postal_code.fullmatch(postal_code)]
    in_region = {code: _rules()[code].regions[region] for code in possible if region in _rules()[code].regions}
    by_both = [code for code, prefix in in_region.items() if re.match(prefix, postal_code)]
    likely = by_both or in_region or [code for code in possible if not _rules()[code].needs_region]
    return Countries(frozenset(possible), frozenset(likely))


def is_region(name: str, postal_code: str) -> bool:
    """Whether it is a state or a province of some country that has such postal codes."""
    region, code = _plain(name), postal_code.upper()
    return any(region in rules.regions and rules.postal_code.fullmatch(code) for rules in _rules().values())


@dataclass(frozen=True, slots=True)
class _Rules:
    postal_code: re.Pattern[str]
    needs_region: bool
    regions: dict[str, str]
    """How the postal codes of each region begin, by its code and by its name."""


@cache
def _rules() -> dict[str, _Rules]:
    from i18naddress import load_validation_data  # Only a change of address needs it.

    data = load_validation_data()
    rules = {
        code: _Rules(re.compile(each["zip"]), "S" in each.get("require", ""), {})
        for code, each in data.items()
        if len(code) == 2 and "zip" in each
    }
    for path, each in data.items():
        country, *below = path.split("/")
        if len(below) == 1 and country in rules:
            names = filter(None, (each.get(field) for field in ("key", "isoid", "name", "lname")))
            rules[country].regions.update(dict.fromkeys(map(_plain, names), each.get("zip", "")))
    return rules


@cache
def _codes() -> dict[str, str]:
    names = {
        _plain(name): code
        for language in _LANGUAGES
        for code, name in Locale(language).territories.items()
        if code.isalpha()
    }
    aliases = {_plain(alias): codes[0] for alias, codes in get_global("territory_aliases").items() if len(codes) == 1}
    return aliases | names | {_plain(code): code for code in names.values()}


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
