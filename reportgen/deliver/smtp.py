"""Sending a message over verified TLS."""

import os
import re
import smtplib
import ssl
import sys
from collections.abc import Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from getpass import getpass

from reportgen.deliver.addresses import recipients
from reportgen.exceptions import DeliveryError, InputError
from reportgen.text import printable

IMPLICIT_TLS_PORT, SUBMISSION_PORT = 465, 587


class SendError(DeliveryError):
    """`refused` lists the recipients that were left out, if the others did get the message."""

    def __init__(self, message: str, refused: Collection[str] = ()) -> None:
        super().__init__(message)
        self.refused = refused


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    tls: str
    context: ssl.SSLContext
    timeout: float
    user: str | None
    password: str = field(repr=False)


def find_server(address: str | None, user: str | None, tls: str | None, ca_file: str | None, timeout: float) -> Server:
    """Settings that are not given come from the environment. No server is ever assumed."""
    address = address or os.environ.get("REPORTGEN_SMTP")
    user = user or os.environ.get("REPORTGEN_SMTP_USER")
    found = re.fullmatch(r"(?:\[(?P<bracketed>[\w:.]+)\]|(?P<host>[\w.-]+))(?::(?P<port>\d{1,5}))?", address or "")
    if not found or int(found["port"] or 0) > 65535:
        raise InputError("--send needs the mail server as --smtp HOST[:PORT], or in REPORTGEN_SMTP.")
    port = int(found["port"] or (IMPLICIT_TLS_PORT if tls == "implicit" else SUBMISSION_PORT))
    tls = tls or ("implicit" if port == IMPLICIT_TLS_PORT else "starttls")
    if tls not in ("starttls", "implicit", "none") or not 0 < timeout <= 3600:
        raise InputError("--tls takes starttls, implicit or none, and --timeout up to 3600 seconds.")
    if user and tls == "none":
        raise InputError("A password is never sent in clear. Leave out --tls none, or leave out --smtp-user.")
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise InputError(f"Cannot use --ca-file {ca_file}: {error.strerror or error}.") from None
    return Server(
        found["bracketed"] or found["host"],
        port,
        tls,
        context,
        timeout,
        user,
        _password(user) if user else "",
    )


def _password(user: str) -> str:
    password = os.environ.get("REPORTGEN_SMTP_PASSWORD")
    if password is None and not (sys.stdin.isatty() or "ipykernel" in sys.modules):
        raise InputError("Set REPORTGEN_SMTP_PASSWORD: there is no terminal to ask for the password on.")
    password = getpass(f"Password for {user}: ") if password is None else password
    if not (user + password).isascii():
        raise InputError("Python's SMTP client takes only ASCII in a user name and password. Use an app password.")
    return password


def send(message: EmailMessage, server: Server) -> None:
    """Raises SendError unless the server accepts the message for every recipient."""
    sender, everyone, where = message["From"].addresses[0], recipients(message), f"{server.host}:{server.port}"
    del message["Bcc"]
    with ExitStack() as cleanup:
        try:
            session = _connect(server, sender.domain)
            cleanup.callback(_hang_up, session)
            refused = _announce(session, server, sender.addr_spec, everyone)
        except (OSError, UnicodeError) as error:
            raise SendError(f"Nothing was sent. Sending through {where} failed: {_cause(error)}.") from None
        if len(refused) == len(everyone):
            raise SendError(f"Nothing was sent. The server refused {_refusals(refused)}.")
        try:
            code, reply = session.data(message.as_bytes())
        except smtplib.SMTPDataError as error:
            raise SendError(f"Nothing was sent. {where} refused the message: {_cause(error)}.") from None
        except (OSError, KeyboardInterrupt) as error:
            raise SendError(
                f"{where} was given the message, but did not confirm it: {_cause(error)}. It may have been delivered, "
                "so ask a recipient before you send it again.{f' It refused {_refusals(refused)}.' if refused else ''}"
            ) from None
        if code // 100 != 2:
            raise SendError(f"Nothing was sent. {where} refused the message: it answered {_reply(code, reply)}.")
    if refused:
        accepted = ", ".join(address for address in everyone if address not in refused)
        raise SendError(f"Sent to {accepted}. The server refused {_refusals(refused)}.", refused)


def _connect(server: Server, domain: str) -> smtplib.SMTP:
    # The sender's domain keeps this machine's name out of the headers. Some relays turn away 'localhost'.
    name = domain if "." in domain else "[127.0.0.1]"
    if server.tls == "implicit":
        return smtplib.SMTP_SSL(server.host, server.port, name, timeout=server.timeout, context=server.context)
    return smtplib.SMTP(server.host, server.port, name, timeout=server.timeout)


def _announce(session: smtplib.SMTP, server: Server, sender: str, everyone: list[str]) -> dict[str, tuple[int, bytes]]:
    """All that comes before the message itself. Returns the recipients that were refused."""
    if server.tls == "starttls":
        session.starttls(context=server.context)
    if server.user:
        session.login(server.user, server.password)
    session.ehlo_or_helo_if_needed()
    code, reply = session.mail(sender)
    if code // 100 != 2:
        raise smtplib.SMTPSenderRefused(code, reply, sender)
    return {address: answer for address in everyone if (answer := session.rcpt(address))[0] // 100 != 2}


def _hang_up(session: smtplib.SMTP) -> None:
    """The outcome is settled, whatever becomes of the goodbye, so its answer is not awaited."""
    with suppress(OSError):
        session.putcmd("quit")
    with suppress(OSError):
        session.close()


def _reply(code: int, text: bytes | str) -> str:
    return printable(f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}")


def _refusals(refused: dict[str, tuple[int, bytes]]) -> str:
    return ", ".join(f"{address} ({_reply(*reply)})" for address, reply in refused.items())


def _cause(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "the wait was interrupted"
    if isinstance(error, smtplib.SMTPNotSupportedError) and "STARTTLS" in str(error):
        return "it does not offer STARTTLS. For a relay that needs no log-in, give --tls none"
    if getattr(error, "reason", None) == "WRONG_VERSION_NUMBER":
        return "it does not start with TLS on this port. Try --tls starttls"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}). For a private authority, give --ca-file"
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return f"it refused the log-in ({_reply(error.smtp_code, error.smtp_error)})"
    if isinstance(error, smtplib.SMTPResponseException):
        return f"it answered {_reply(error.smtp_code, error.smtp_error)}"
    return str(error).rstrip(".")
