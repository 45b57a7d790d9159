"""Email addresses, read as people type them and written so that every mail program reads the same ones."""

from collections.abc import Sequence
from email import policy
from email.errors import ObsoleteHeaderDefect
from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage

import idna

from reportgen.exceptions import InputError
from reportgen.text import printable, shorten

# A header's line must stay below 998 characters, and a quoted name is not folded.
_LONGEST_NAME = 200
RECIPIENTS = ("To", "Cc", "Bcc")


def parse_addresses(given: Sequence[str], option: str) -> list[Address]:
    found: list[Address] = []
    for text in given:
        try:
            header = policy.SMTP.header_factory("To", text.strip())
            addresses = [Address(inert(a.display_name), a.username, _ascii_domain(a.domain)) for a in header.addresses]
        except (ValueError, IndexError, AttributeError):
            addresses = []
        if not all(address.username.isascii() for address in addresses):
            raise InputError(f"{option} {text!r} has more than ASCII before its @, which reportgen cannot send to.")
        if (
            not addresses
            # A full stop in a name, as in Dr. Ann Lee, is old syntax that must still be accepted (RFC 5322, 4.1).
            or any(not isinstance(defect, ObsoleteHeaderDefect) for defect in header.defects)
            or printable(text) != text
            or not all(a.username and a.domain for a in addresses)
        ):
            raise InputError(
                f"{option} {text!r} is not an email address. Write name@example.org or Name <name@example.org>, with a "
                'name that holds a comma, brackets or @ in double quotes: "Lee, Ann" <name@example.org>.'
            )
        found += addresses
    return found


def _ascii_domain(domain: str) -> str:
    """By IDNA 2008. Python's own codec follows the older rules, which turn straße.de into strasse.de."""
    return domain if domain.isascii() else idna.encode(domain, uts46=True).decode()


def inert(text: str) -> str:
    """Text for a header. The library would decode '=?…?=', which can hide a line break."""
    return printable(text).replace("=?", "= ?")


def set_addresses(message: EmailMessage, name: str, addresses: Sequence[Address]) -> None:
    """Folded here, since Python drops the quotes around a long name when it folds one."""
    del message[name]
    if addresses:
        message.set_raw(name, ",\n ".join(map(_written, addresses)))


def _written(address: Address) -> str:
    name = shorten(address.display_name, _LONGEST_NAME)
    if name.isascii():
        return str(Address(name, address.username, address.domain))
    return f"{Header(name, 'utf-8', header_name='From').encode()} <{address.addr_spec}>"


def recipients(message: EmailMessage) -> list[str]:
    return list(dict.fromkeys(a.addr_spec for name in RECIPIENTS if message[name] for a in message[name].addresses))
