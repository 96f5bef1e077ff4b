"""casework serve --app app:support"""

from os import environ

from casework.coordinator import Coordinator
from casework.shop.medusa import MedusaShop
from casework.shop.smtp import SmtpMailer

DATABASE = environ.get("SUPPORT_DATABASE", "sqlite:///support.db")


class PrintedMail:
    async def send_mail(self, to: str, subject: str, body: str) -> None:
        print(f"[mail to {to}] {subject}: {body}", flush=True)


medusa = MedusaShop(
    environ["MEDUSA_URL"],
    environ["MEDUSA_API_KEY"],
    database=DATABASE,
    return_instructions="Send it to our warehouse, with that reference in the parcel.",
)
smtp = environ.get("SMTP_URL")
mail = SmtpMailer(smtp, sender="support@example.com") if smtp else PrintedMail()
support = Coordinator(shop=[medusa, mail], database=DATABASE)
