"""Addresses, to and from Medusa's fields."""

from ..countries import country_code
from ..protocols import ShopRefusedError
from ..records import Address
from .api import Json

MARK = "casework_key"
"""The field of a record's metadata that holds the key of casework's last write to it."""


def address_from(record: Json | None) -> Address | None:
    if not (record and record["address_1"]):
        return None
    country = record["country_code"] or ""
    region = (record["province"] or "").removeprefix(f"{country}-")
    return Address(
        line1=record["address_1"],
        line2=record["address_2"] or "",
        city=record["city"] or "",
        region=region.upper() if len(region) <= 3 else region,
        postal_code=record["postal_code"] or "",
        country=country.upper(),
    )


def address_fields(address: Address, before: Json, key: str) -> Json:
    """`before` is the address that it replaces, which gives the country if it has none."""
    country = _country_code(address.country) if address.country else before.get("country_code")
    # Medusa looks tax up by this text, so it is written as the shop writes it: "co" or "us-co".
    prefix = f"{country}-" if (before.get("province") or "").startswith(f"{country}-") else ""
    return {
        "address_1": address.line1,
        "address_2": address.line2,
        "city": address.city,
        "province": f"{prefix}{address.region.lower()}" if 0 < len(address.region) <= 3 else address.region,
        "postal_code": address.postal_code,
        "country_code": country,
        "metadata": {MARK: key},
    }


def is_marked(record: Json | None, key: str) -> bool:
    return bool(record and (record["metadata"] or {}).get(MARK) == key)


def _country_code(country: str) -> str:
    if code := country_code(country):
        return code.lower()
    raise ShopRefusedError("the address names no country that is known")
