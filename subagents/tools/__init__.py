"""The built-in tools."""

from ...gates.tools import Tool
from .account import ChangeContact, ChangeDefaultAddress, ChangeOrderAddress
from .billing import ChangePaymentMethod, SendInvoice
from .common import EscalateToHuman, GetCustomer, LookupOrder
from .refund import ProcessRefund
from .returns import CancelOrder, StartReturn
from .swaps import ChangeOrderItems, ExchangeItems, LookupProduct

TOOLS: tuple[type[Tool], ...] = (
    GetCustomer,
    LookupOrder,
    LookupProduct,
    StartReturn,
    ExchangeItems,
    CancelOrder,
    ChangeOrderItems,
    ProcessRefund,
    SendInvoice,
    ChangePaymentMethod,
    ChangeDefaultAddress,
    ChangeOrderAddress,
    ChangeContact,
    EscalateToHuman,
)
