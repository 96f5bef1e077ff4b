"""Customers. Medusa does not verify e-mail addresses, so a guest and an account that share one stay two customers."""

from ..records import Customer
from .addresses import address_from
from .api import Api, Json, literally

FIELDS = "id,email,first_name,last_name,phone,has_account,metadata,*addresses,groups.name"


def default_address(record: Json) -> Json:
    return next((each for each in record["addresses"] if each["is_default_shipping"]), {})


def customer_from(record: Json) -> Customer:
    groups = record["groups"] or []
    return Customer(
        id=record["id"],
        name=" ".join(filter(None, (record["first_name"], record["last_name"]))),
        email=record["email"] or "",
        phone=record["phone"] or "",
        address=address_from(default_address(record)),
        tier=groups[0]["name"] if len(groups) == 1 else "",
        guest=not record["has_account"],
    )


async def find_by_email(api: Api, email: str) -> Customer | None:
    """Of several, the one who ordered last."""
    if "@" not in email or not email.isprintable():
        return None
    # The `email` filter minds letter case, and an account's address is stored as it was typed.
    similar = api.each("customers", q=literally(email), fields=FIELDS)
    found = {each["id"]: each async for each in similar if (each["email"] or "").lower() == email.lower()}
    if len(found) > 1:
        newest = await api.get("orders", customer_id=list(found), order="-created_at", limit=1, fields="customer_id")
        for order in newest["orders"]:
            return customer_from(found[order["customer_id"]])
    return next((customer_from(each) for each in found.values()), None)
