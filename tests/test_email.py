"""Drafts, and sending to a server that each test starts on loopback."""

import email
import email.policy
import socket
import ssl
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

import reportgen
from tests.cases import CASES, case
from tests.helpers import read_html, refused

ADDRESSES = ["--from", "me@example.org", "--to", "reviewer@example.org"]


def parsed(data):
    return email.message_from_bytes(data, policy=email.policy.default)


def draft(report, **options):
    return parsed(
        report.email("d.eml", sender="Zoë <me@example.org>", to="reviewer@example.org", **options).read_bytes()
    )


def test_the_body_answers_the_reviewer():
    message = draft(case("rare"), note="Please read <this>.")
    assert "misses 50 of the 100 disease cases" in message["Subject"]
    assert (message["X-Unsent"], message["From"]) == ("1", "Zoë <me@example.org>")
    for text in (
        message.get_body(["plain"]).get_content(),
        read_html(message.get_body(["html"]).get_content())[0],
    ):
        assert all(fact in text for fact in ("Please read <this>.", "Critical", "40.4–59.6%", "9,890"))
    assert [part.get_content()[:4] for part in message.iter_attachments()] == [b"%PDF"]


@pytest.mark.parametrize("name", CASES)
def test_bodies_are_small_and_need_no_image_or_style_sheet(name):
    body = draft(case(name), attach="none").get_body(["html"]).get_content()
    assert len(body.encode()) < 90_000
    assert not read_html(body)[1] & {"img", "svg", "style", "math", "script"}


def test_attachments(monkeypatch):
    assert [part.get_filename() for part in draft(case("rare"), attach=["json,html"]).iter_attachments()] == [
        "results.json",
        "report.html",
    ]
    refused("--attach takes", draft, case("rare"), attach="exe")
    monkeypatch.setattr("reportgen.render.pdf.find_spec", lambda _: None)
    message = draft(case("rare"))
    assert [part.get_filename() for part in message.iter_attachments()] == ["report.html"]
    assert "no PDF extra" in " ".join(message.get_body(["plain"]).get_content().split())


@pytest.mark.parametrize(
    "text",
    ["x\r\nBcc: spy@example.org", "=?utf-8?q?x=0D=0ABcc:_spy@example.org?=", "x\u2028Bcc: spy@example.org"],
)
def test_no_text_can_add_a_header(text):
    report = reportgen.audit([text, "b", "b"], ["b"] * 3, title=text)
    assert draft(report, attach="none")["Bcc"] is None
    assert draft(report, attach="none", subject=text)["Bcc"] is None
    refused("not an email address", report.email, to=f"a@example.org{text}")


def test_a_draft_that_nobody_named_replaces_no_other():
    assert [case("rare").email(attach="none").name for _ in range(2)] == ["draft.eml", "draft-2.eml"]


class Mailbox:
    def __init__(self):
        self.received, self.passwords, self.greetings, self.hangs_up = [], [], [], False

    def log_in(self, server, session, envelope, mechanism, credentials):
        self.passwords.append(credentials.password)
        return AuthResult(success=credentials.password == b"right", handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("unknown"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.hangs_up:
            server.transport.abort()
        else:
            self.received.append(envelope)
            self.greetings.append(session.host_name)
        return "252 Queued" if envelope.rcpt_tos[-1].startswith("queued") else "250 OK"

    async def handle_QUIT(self, server, session, envelope):
        server.transport.abort()
        return "421 Gone"


@pytest.fixture
def send(cli, monkeypatch):
    """Starts a server, and runs `reportgen email --send` against it."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.cert_pem.write_to_path("ca.pem")
    case("rare").save("r.json")

    def run(*more, tls="starttls", certificate_for="127.0.0.1", trusted=True, password="right", hangs_up=False):
        authority.issue_cert(certificate_for).configure_cert(context)
        monkeypatch.setenv("REPORTGEN_SMTP_PASSWORD", password)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        mailbox = Mailbox()
        mailbox.hangs_up = hangs_up
        security = {"starttls": {"tls_context": context}, "implicit": {"ssl_context": context}, "absent": {}}[tls]
        server = Controller(
            mailbox,
            "127.0.0.1",
            port,
            authenticator=mailbox.log_in,
            auth_require_tls=tls == "starttls",
            **security,
        )
        server.start()
        stack.callback(server.stop)
        arguments = [
            "--smtp",
            f"127.0.0.1:{port}",
            "--smtp-user",
            "me",
            "--attach",
            "json",
            *(["--ca-file", "ca.pem"] * trusted),
        ]
        return cli(
            "email",
            "r.json",
            *ADDRESSES,
            "--send",
            *arguments,
            *(["--tls", "implicit"] * (tls == "implicit")),
            *more,
        ), mailbox

    with ExitStack() as stack:
        yield run


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_sending(send, tls):
    result, mailbox = send("--cc", "cc@example.org", "--bcc", "hidden@example.org", tls=tls)
    assert result.exit_code == 0, result.output
    (envelope,) = mailbox.received
    assert sorted(envelope.rcpt_tos) == ["cc@example.org", "hidden@example.org", "reviewer@example.org"]
    assert b"hidden@" not in envelope.content
    assert parsed(envelope.content)["X-Unsent"] is None
    assert not list(Path().glob("*.eml"))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"trusted": False}, "certificate is not trusted"),
        ({"certificate_for": "other.example.org", "tls": "implicit"}, "certificate is not trusted"),
        ({"tls": "absent"}, "STARTTLS"),
        ({"password": "wrong"}, "refused the log-in"),
        ({"hangs_up": True}, "closed"),
    ],
)
def test_a_failed_send_keeps_the_draft(send, fault, message):
    result, mailbox = send(**fault)
    assert (result.exit_code, mailbox.received) == (3, [])
    assert message in result.stderr
    assert parsed(Path("draft.eml").read_bytes())["To"] == "reviewer@example.org"
    assert bool(mailbox.passwords) == bool(fault.keys() & {"password", "hangs_up"})


def test_refused_recipients_are_named(send):
    result, mailbox = send("--to", "unknown@example.org")
    assert result.exit_code == 3
    assert "unknown@example.org (550 No such user)" in result.stderr
    assert mailbox.received[0].rcpt_tos == ["reviewer@example.org"]


def test_a_password_is_never_sent_in_clear(send):
    result, mailbox = send("--tls", "none", tls="absent")
    assert (result.exit_code, mailbox.passwords) == (2, [])


def test_a_silent_server_times_out():
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(reportgen.DeliveryError, match="timed out"),
    ):
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        case("rare").email(
            sender="me@example.org", to="you@example.org", attach="none", send=True, smtp=address, timeout=0.2
        )


LONG_NAME = "Lee, Ann, Head of Model Risk, Validation and Clinical Safety, Northern Region, Second Floor"


@pytest.mark.parametrize(
    ("typed", "name", "address"),
    [
        ("b@straße.de", "", "b@xn--strae-oqa.de"),
        ("Dr. Ann Lee <a@example.org>", "Dr. Ann Lee", "a@example.org"),
        (f'"{LONG_NAME}" <a@example.org>', LONG_NAME, "a@example.org"),
        (f'"Zoë {LONG_NAME}" <a@BÜCHER.example>', f"Zoë {LONG_NAME}", "a@xn--bcher-kva.example"),
    ],
)
def test_a_message_goes_to_the_address_that_was_typed(send, typed, name, address):
    result, mailbox = send("--cc", typed, "-o", "d.eml")
    assert (result.exit_code, mailbox.received[0].rcpt_tos) == (0, ["reviewer@example.org", address])
    for content in (mailbox.received[0].content, Path("d.eml").read_bytes()):
        (found,) = parsed(content)["Cc"].addresses
        assert (found.display_name.replace(" ", ""), found.addr_spec) == (name.replace(" ", ""), address)
        assert b"\n" not in content.replace(b"\r\n", b"")


def test_a_sent_message_has_its_real_date_an_id_of_its_own_and_a_proper_greeting(send):
    before = datetime.now(UTC).replace(microsecond=0)
    mailboxes = [send()[1] for _ in range(2)]
    first, second = (parsed(mailbox.received[0].content) for mailbox in mailboxes)
    assert first["Date"].datetime >= before
    assert first["Message-ID"] != second["Message-ID"]
    assert mailboxes[0].greetings == ["example.org"]


def test_an_accepted_message_is_never_called_a_failure(send):
    result, mailbox = send("--to", "queued@example.org")
    assert (result.exit_code, result.stdout, len(mailbox.received)) == (0, "Sent.\n", 1)


def test_nothing_invites_sending_twice(send):
    result, _ = send("--to", "unknown@example.org")
    assert "Sent to reviewer@example.org." in result.stderr
    assert parsed(Path("draft.eml").read_bytes())["To"] == "unknown@example.org"
    assert "may have been delivered" in send(hangs_up=True)[0].stderr


def test_ctrl_c_while_the_server_thinks_says_that_it_may_have_the_message(send, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("smtplib.SMTP.data", interrupted)
    assert "may have been delivered" in send()[0].stderr
