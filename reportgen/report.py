"""The object that every audit returns."""

import os
import warnings
from collections.abc import Collection, Sequence
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from reportgen.deliver import figures
from reportgen.deliver.outputs import Files, Outputs
from reportgen.deliver.ownership import refuse_others_files
from reportgen.deliver.writing import one_writer, refuse_to_replace, write_files
from reportgen.exceptions import BaselineKept, DeliveryError, InputError
from reportgen.files import sha256
from reportgen.findings.diagnosis import Diagnosis
from reportgen.house import check_house_style
from reportgen.results import Results
from reportgen.text import plain
from reportgen.wording.findings import sentences_for, verdict_texts
from reportgen.wording.rewording import check_wording

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas

PathLike = str | os.PathLike[str]


class Differences(list[str]):
    """What `verify` found to differ. `not_compared` is what it could not check, and `written` the files it wrote."""

    not_compared: list[str]
    remarks: list[str]
    written: list[Path]


class Report:
    """The results of an audit, and every way to deliver them. In Jupyter it displays its first screen.

    >>> import reportgen
    >>> report = reportgen.audit(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"])
    >>> report.to_dict()["models"][0]["metrics"]["accuracy"]["value"]
    0.75
    """

    def __init__(
        self,
        results: Results,
        templates: PathLike | None = None,
        inputs: Sequence[Path] = (),
        hints: Sequence[str] = (),
        baseline: object = None,
    ) -> None:
        self._baseline = Path(baseline).absolute() if isinstance(baseline, str) else None
        # Hints may quote the input, so they are never saved.
        self.results, self._inputs, self.hints = results, inputs, list(hints)
        house = None if templates is None else Path(templates).absolute()
        if house is not None:
            check_house_style(house)
            self.hints += check_wording(house)
        self.outputs = Outputs(results, house)

    @property
    def verdict(self) -> str:
        """The report's opening sentences, as plain text."""
        return plain(" ".join(self._verdict()[1]))

    @property
    def passed(self) -> bool:
        """Whether every requirement is met. True if there are none."""
        return not self.results.unmet

    def save(self, *paths: PathLike, force: bool = False) -> list[Path]:
        """Write the report to each path, in the format that its extension names. Returns every file written.

        Without `force`, a file is replaced only if it is empty or still as reportgen wrote it, and a run that
        fails a requirement does not replace its own baseline.
        """
        if not paths:
            raise InputError('Name a file to write, as in report.save("audit.html").')
        files = {file: content for path in paths for file, content in self.outputs.files(Path(path)).items()}
        for path in [path for path in files if not force and not self.passed and self._is_baseline(path)]:
            # Or the same model would pass on a second try.
            del files[path]
            self.hints.append(
                f"{path} was not replaced, since it is the baseline and this run fails a requirement. "
                "To make this run the baseline, add --force (force=True in Python)."
            )
            warnings.warn(self.hints[-1], BaselineKept, stacklevel=2)
        return self._write(files, may_replace=files if force else ())

    def to_dict(self) -> dict[str, Any]:
        """The results, as the JSON file holds them."""
        return msgspec.json.decode(msgspec.json.encode(self.results))

    def to_frame(self, model: str | None = None) -> "pandas.DataFrame":
        """One row for each class of the audited model, or of the one named. An undefined value is NaN."""
        models = {entry.name: entry for entry in self.results.models}
        if model is not None and model not in models:
            raise InputError(f"There is no model {model!r}. The models are {', '.join(map(repr, models))}.")
        return _frames().classes(models[model] if model else self.results.audited)

    @property
    def metrics(self) -> "pandas.DataFrame":
        """One row for each metric id of the audited model: `value`, `low` and `high`."""
        return _frames().metrics(self.results.audited)

    @property
    def confusion(self) -> "pandas.DataFrame":
        """True classes in rows and predicted ones in columns. For label sets: the four counts of each label."""
        return _frames().confusion(self.results)

    @property
    def groups(self) -> "pandas.DataFrame":
        """One row for each group and metric."""
        return _frames().groups(self.results)

    @property
    def slices(self) -> "pandas.DataFrame":
        """One row for each weak slice, the worst first, and for each that got worse `against` another model."""
        return _frames().slices(self.results)

    @property
    def periods(self) -> "pandas.DataFrame":
        """One row for each period and metric."""
        return _frames().periods(self.results)

    @property
    def folds(self) -> "pandas.DataFrame":
        """One row for each fold and metric."""
        return _frames().folds(self.results)

    @property
    def comparisons(self) -> "pandas.DataFrame":
        """One row for each pair of models and metric. `value` is that of `b` less that of `a`."""
        return _frames().comparisons(self.results)

    @property
    def findings(self) -> "pandas.DataFrame":
        """One row for each finding, the gravest first."""
        return _frames().findings(self.results)

    @property
    def figure_names(self) -> list[str]:
        """What `figure` takes for this report."""
        return list(figures.named_pictures(self.outputs.document))

    def figure(self, name: str) -> "matplotlib.figure.Figure":
        """One of the report's pictures, drawn anew, to restyle or save. It is not known to pyplot."""
        return figures.figure(self.outputs.document, name)

    def card(
        self,
        path: PathLike = "README.md",
        *,
        check: bool = False,
        dataset: str | None = None,
        split: str | None = None,
        task: str | None = None,
        dataset_config: str | None = None,
        dataset_revision: str | None = None,
        force: bool = False,
    ) -> list[Path]:
        """Insert or update this audit in a model card. Returns the files that were stale; `check` leaves them so."""
        from reportgen.deliver.card import stale_files
        from reportgen.deliver.hub_result import Benchmark

        card, benchmark = Path(path), Benchmark.of(self.results, dataset, split, dataset_config, dataset_revision, task)
        if check:
            return list(stale_files(self.results, card, benchmark, self.outputs.house))
        with one_writer(card):
            files = stale_files(self.results, card, benchmark, self.outputs.house)
            return self._write(files, may_replace=files if force else [card])

    def email(
        self,
        path: PathLike | None = None,
        *,
        sender: str | None = None,
        to: str | Sequence[str] = (),
        cc: str | Sequence[str] = (),
        bcc: str | Sequence[str] = (),
        subject: str | None = None,
        note: str | None = None,
        attach: str | Sequence[str] | None = None,
        send: bool = False,
        smtp: str | None = None,
        smtp_user: str | None = None,
        tls: str | None = None,
        ca_file: str | None = None,
        timeout: float = 30,
        force: bool = False,
    ) -> Path | None:
        """Write the audit as a draft .eml file or, with `send`, send it. Returns the draft's path, if one was written.

        A failed send writes a draft for those who did not get the message, and raises DeliveryError.
        """
        from reportgen.deliver import smtp as transport
        from reportgen.deliver.message import Envelope, build_message, draft_bytes, for_sending, only_for

        draft = Path(path or _unused_name("draft", ".eml"))
        if draft.suffix.lower() != ".eml":
            raise InputError(f"A draft's name must end in .eml, unlike {str(draft)!r}.")
        if send and not (sender and (to or cc or bcc)):
            raise InputError("To send, give --from and at least one --to.")
        server = transport.find_server(smtp, smtp_user, tls, ca_file, timeout) if send else None
        formats = None if attach is None else _listed(attach)
        envelope = Envelope(sender, _listed(to), _listed(cc), _listed(bcc), subject, note, formats)
        message = build_message(self.results, self.outputs.house, envelope, self.outputs.content)
        if path or not server:
            self._write({draft: draft_bytes(message)}, may_replace=[draft] * force)
        if server:
            try:
                transport.send(for_sending(message), server)
            except transport.SendError as error:
                kept = only_for(message, error.refused) if error.refused else message
                try:
                    self._write({draft: draft_bytes(kept)})
                except DeliveryError as unwritten:
                    raise DeliveryError(f"{error} {unwritten}") from None
                whose = "A draft for those who were refused" if error.refused else "The draft"
                raise DeliveryError(f"{error} {whose} is kept in {draft}.") from None
        return draft if path or not server else None

    def verify(self, *files: PathLike, output: PathLike | Sequence[PathLike] = (), force: bool = False) -> Differences:
        """Repeat the audit on its input files. Returns what differs, which is nothing if the results hold.

        `output` names files to which the report is written afresh from the data, whether or not the results hold.
        """
        from reportgen.deliver.verify import verify

        paths, outputs = [Path(file) for file in files], [output] if isinstance(output, str | os.PathLike) else output
        outcome = verify(self.results, paths, needs_fresh=bool(outputs))
        found = Differences(outcome.differences)
        found.not_compared, found.remarks, found.written = outcome.not_compared, outcome.remarks, []
        if outputs and outcome.fresh:
            fresh = Report(outcome.fresh, self.outputs.house, [*self._inputs, *paths])
            found.written = fresh.save(*outputs, force=force)
        return found

    def _is_baseline(self, path: Path) -> bool:
        return (
            self._baseline is not None and self._baseline.exists() and path.exists() and path.samefile(self._baseline)
        )

    def _write(self, files: Files, may_replace: Collection[Path] = ()) -> list[Path]:
        known = {(entry.name, entry.sha256) for entry in self.results.source.inputs}
        names = {name for name, _ in known}
        # Saved results know their inputs only by name and hash.
        audited = [
            path for path in files if path.name in names and path.is_file() and (path.name, sha256(path)) in known
        ]
        refuse_to_replace(files, [*self._inputs, *audited])
        refuse_others_files(path for path in files if path not in may_replace)
        write_files(files)
        return list(files)

    def _verdict(self) -> tuple[str, list[str]]:
        d = Diagnosis(self.results)
        return verdict_texts(d, sentences_for(d, self.outputs.house))

    def __repr__(self) -> str:
        return f"<Report: {plain(self._verdict()[0])}>"

    def _repr_html_(self) -> str:
        return self.outputs.display()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """For a viewer that shows no HTML."""
        findings = [f"{finding.severity.capitalize()}: {finding.text}" for finding in self.results.findings]
        return {"text/html": self._repr_html_(), "text/plain": "\n\n".join([repr(self), self.verdict, *findings])}


def _frames() -> Any:
    """pandas takes as long to load as a small audit takes."""
    return import_module("reportgen.deliver.frames")


def _listed(values: str | Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def _unused_name(stem: str, suffix: str) -> str:
    """An earlier draft may have been edited, so a name that nobody chose never replaces one."""
    names = (f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    return next(name for name in names if not Path(name).exists())
