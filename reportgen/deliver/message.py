"""An email whose body already answers the reviewer."""

import copy
import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path
from uuid import uuid4

from reportgen.deliver.addresses import RECIPIENTS, inert, parse_addresses, set_addresses
from reportgen.deliver.ownership import sealed_message
from reportgen.document.build import email_document
from reportgen.exceptions import InputError
from reportgen.pipeline import now
from reportgen.render.html import render_email_html
from reportgen.render.pdf import has_typst
from reportgen.render.terminal import render_text
from reportgen.results import Results
from reportgen.text import plain, shorten

ATTACHMENTS = {
    "pdf": ("report.pdf", "application/pdf"),
    "html": ("report.html", "text/html"),
    "ipynb": ("report.ipynb", "application/x-ipynb+json"),
    "json": ("results.json", "application/json"),
}
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")


@dataclass(frozen=True)
class Envelope:
    """`attach` lists formats; None means the PDF, or the HTML where a PDF cannot be made."""

    sender: str | None = None
    to: Sequence[str] = ()
    cc: Sequence[str] = ()
    bcc: Sequence[str] = ()
    subject: str | None = None
    note: str | None = None
    attach: Sequence[str] | None = None


def _attachment_kinds(asked: Sequence[str]) -> list[str]:
    kinds = dict.fromkeys(kind.strip(". ").lower() for entry in asked for kind in entry.split(","))
    kinds.pop("none", None)
    if unknown := [kind for kind in kinds if kind not in ATTACHMENTS]:
        raise InputError(f"--attach takes {', '.join(ATTACHMENTS)} or none, not {unknown[0]!r}.")
    return list(kinds)


def build_message(
    results: Results, house: Path | None, envelope: Envelope, content_of: Callable[[str], bytes]
) -> EmailMessage:
    """`content_of` renders the attachment of a given name."""
    message = EmailMessage(_POLICY)
    headers = {
        "From": [envelope.sender] if envelope.sender else [],
        "To": envelope.to,
        "Cc": envelope.cc,
        "Bcc": envelope.bcc,
    }
    for name, given in headers.items():
        set_addresses(message, name, parse_addresses(given, f"--{name.lower()}"))
    if envelope.sender and len(message["From"].addresses) > 1:
        raise InputError(f"--from takes one address, not {envelope.sender!r}.")
    lacks_pdf = envelope.attach is None and not has_typst()
    kinds = ["html" if lacks_pdf else "pdf"] if envelope.attach is None else _attachment_kinds(envelope.attach)
    document = email_document(results, house, envelope.note, [ATTACHMENTS[kind][0] for kind in kinds], lacks_pdf)
    message["Subject"] = inert(
        envelope.subject or f"{shorten(document.title, 80)}: {shorten(plain(document.headline), 160)}"
    )
    message["Date"] = format_datetime(now())
    text = render_text(document)
    # Derived from the content, so that equal input gives equal bytes and no host name gets out.
    token = hashlib.sha256(repr((message.items(), text)).encode()).hexdigest()[:32]
    message["Message-ID"] = (
        f"<{token}@{message['From'].addresses[0].domain if envelope.sender else 'reportgen.invalid'}>"
    )
    message.set_content(text, cte="quoted-printable")
    message.add_alternative(render_email_html(document, house), subtype="html", cte="quoted-printable")
    for name, media_type in map(ATTACHMENTS.__getitem__, kinds):
        maintype, subtype = media_type.split("/")
        message.add_attachment(content_of(name), maintype=maintype, subtype=subtype, filename=name)
    for depth, part in enumerate(part for part in message.walk() if part.is_multipart()):
        part.set_boundary(f"=_{depth}_{token}")
    return message


def draft_bytes(message: EmailMessage) -> bytes:
    """The message with the header that makes mail programs open it for editing."""
    draft = copy.deepcopy(message)
    draft["X-Unsent"] = "1"
    return sealed_message(draft.as_bytes())


def for_sending(message: EmailMessage) -> EmailMessage:
    """A draft is repeatable. A message that is sent needs its real date and an id of its own (RFC 5322, 3.6)."""
    sent = copy.deepcopy(message)
    sent.replace_header("Date", format_datetime(datetime.now(UTC)))
    sent.replace_header("Message-ID", f"<{uuid4().hex}@{message['From'].addresses[0].domain}>")
    return sent


def only_for(message: EmailMessage, addresses: Collection[str]) -> EmailMessage:
    copied = copy.deepcopy(message)
    for name in (name for name in RECIPIENTS if message[name]):
        set_addresses(copied, name, [a for a in message[name].addresses if a.addr_spec in addresses])
    return copied
