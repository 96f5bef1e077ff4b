"""Mail over SMTP, for a shop's `send_mail`."""

from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import unquote, urlsplit

import aiosmtplib


class SmtpMailer:
    """`url` is `smtp://user:password@host:587`, which insists on STARTTLS unless the host is this machine, or `smtps://…`."""

    def __init__(self, url: str, *, sender: str) -> None:
        self._url, self._sender = urlsplit(url), sender
        if self._url.scheme not in ("smtp", "smtps") or not self._url.hostname or self._url.port == 0:
            raise ValueError("the SMTP address must look like smtp://user:password@host:587")

    async def send_mail(self, to: str, subject: str, body: str) -> None:
        url, message = self._url, EmailMessage()
        # The standard library refuses a line break in a header, so no text can add one.
        message["From"], message["To"], message["Subject"] = self._sender, to, subject
        message["Date"] = formatdate()
        message["Message-ID"] = make_msgid(domain=self._sender.rpartition("@")[2].rstrip(">"))
        message.set_content(body)
        await aiosmtplib.send(
            message,
            hostname=url.hostname,
            port=url.port,
            username=url.username and unquote(url.username),
            password=url.password and unquote(url.password),
            use_tls=url.scheme == "smtps",
            start_tls=url.scheme == "smtp" and url.hostname not in ("localhost", "127.0.0.1", "::1"),
        )
