"""Products, with their prices and stock.

A variant has a price for each currency and region, and casework asks for a product by its id alone. So the `product_id` of
a line names the order's currency and region too, as in "prod_01H:usd:reg_01H".
"""

from ..records import Product, Variant
from .amounts import rounded
from .api import Api, Json

_STOCK = "variants.inventory_items"
_FIELDS = (
    "id,title,status,variants.title,variants.variant_rank,variants.manage_inventory,variants.allow_backorder,"
    f"*variants.prices,*variants.prices.price_rules,{_STOCK}.required_quantity,*{_STOCK}.inventory.location_levels"
)


def product_key(product_id: str, order: Json) -> str:
    return f"{product_id}:{order['currency_code']}:{order['region_id'] or ''}"


async def read_product(api: Api, key: str) -> Product | None:
    if key.count(":") != 2:
        return None
    product_id, currency, region = key.split(":")
    if (record := await api.one("products", product_id, _FIELDS)) is None:
        return None
    variants = tuple(
        Variant(
            id=variant["id"],
            options=variant["title"],
            price=rounded(price["amount"], currency.upper()),
            in_stock=record["status"] == "published" and _in_stock(variant),
        )
        for variant in sorted(record["variants"], key=lambda each: (each["variant_rank"] or 0, each["id"]))
        if (price := _price(variant, currency, region))
    )
    return Product(id=key, name=record["title"], variants=variants)


def _price(variant: Json, currency: str, region: str) -> Json | None:
    """The region's own price for one unit, or else the currency's."""
    prices = [each for each in variant["prices"] if each["currency_code"] == currency]
    prices = [each for each in prices if (each["min_quantity"] or 0) <= 1]
    return next((each for rules in ({"region_id": region}, {}) for each in prices if each["rules"] == rules), None)


def _in_stock(variant: Json) -> bool:
    if variant["allow_backorder"] or not variant["manage_inventory"]:
        return True
    return bool(variant["inventory_items"]) and all(
        any(
            level["stocked_quantity"] - level["reserved_quantity"] >= part["required_quantity"]
            for level in part["inventory"]["location_levels"]
        )
        for part in variant["inventory_items"]
    )
