"""The file of finished trials: JSON lines, only ever appended to.

The first line gives the format. Each later line is one trial, with the fingerprint of its campaign
and a checksum. A last line that was cut short is dropped, and its trial runs again. Lines of the
campaign "adopted" say which old fingerprint a campaign has taken over.
"""

import json
import os
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import BinaryIO

from exactcmdp.compat.adoption import matching_campaign
from exactcmdp.compat.versions import VERSION_0_2, __version__
from exactcmdp.errors import InputError, InputWarning, quoted
from exactcmdp.trials.batch import Campaign, FinishedTrial, trial_seed
from exactcmdp.trials.fingerprint import fingerprint, plain_data

FORMAT = "exactcmdp-trials/1"
_ADOPTED = "adopted"
_HEADER = json.dumps({"format": FORMAT}).encode() + b"\n"


def _line(campaign: str, outcome: FinishedTrial) -> bytes:
    entry = f'{{"campaign":"{campaign}","trial":{outcome.number},"result":{outcome.result}'
    if outcome.warnings:
        entry += f',"warnings":{json.dumps(outcome.warnings)}'
    return f'{entry},"crc":{zlib.crc32(entry.encode())}}}\n'.encode()


def _read_line(line: bytes) -> tuple[str, FinishedTrial] | None:
    entry, _, checksum = line.rpartition(b',"crc":')
    if not entry or checksum.strip() != b"%d}" % zlib.crc32(entry):
        return None
    fields = json.loads(line)
    result = json.dumps(fields["result"], separators=(",", ":"))
    return fields["campaign"], FinishedTrial(
        fields["trial"], result, tuple(fields.get("warnings", ()))
    )


def _keys(campaign: Campaign) -> tuple[str, str]:
    """The campaign's fingerprint, and the one that version 0.2 gave it."""
    first_seed = trial_seed(campaign.seed, campaign.label, 0).generate_state(4).tolist()
    if campaign.identity is None:
        key, former = (
            fingerprint((own, version("numpy"), first_seed, campaign.trial))
            for own in (__version__, VERSION_0_2)
        )
    else:
        key = former = f"id-{fingerprint(plain_data((first_seed, campaign.identity)))}"
    if campaign.packages:
        key = f"id-{fingerprint((key, [(name, version(name)) for name in campaign.packages]))}"
    return key, former


class Journal:
    def __init__(self, path: str | os.PathLike[str], adopt: bool = False) -> None:
        self._adopt = adopt
        self._path = os.fspath(path)
        self._finished: dict[str, dict[int, FinishedTrial]] = {}
        self._unwritten: list[bytes] = []
        self._read_to = 0
        self._accepted = False
        self._open: tuple[BinaryIO, str] | None = None

    @contextmanager
    def recording(self, campaign: Campaign) -> Iterator[dict[int, FinishedTrial]]:
        """Hold the file for one campaign, and give that campaign's finished trials."""
        key, former = _keys(campaign)
        if os.path.exists(self._path) and not os.path.isfile(self._path):
            raise InputError(f"journal {self._path}: it is not a regular file")
        with self._reporting():
            file = open(self._path, "a+b")  # noqa: SIM115
        try:
            with self._reporting():
                self._lock(file)
                self._catch_up(file)
                adopted = self._accept(campaign, key, former)
                file.truncate(self._read_to)
                file.write(b"" if self._read_to else _HEADER)
                file.writelines(self._unwritten)
                self._unwritten.clear()
                file.flush()
            self._open = file, key
            yield adopted | self._finished.get(key, {})
        finally:
            self._open = None
            with self._reporting():
                file.close()

    def append(self, outcomes: Iterable[FinishedTrial]) -> None:
        assert self._open
        file, key = self._open
        with self._reporting():
            file.writelines(_line(key, outcome) for outcome in outcomes)
            file.flush()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, InputError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"journal {self._path}: {cause}") from None

    def _lock(self, file: BinaryIO) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError("another run is writing to it") from None

    def _catch_up(self, file: BinaryIO) -> None:
        """Read the whole lines that were added since the last campaign."""
        if file.seek(0, os.SEEK_END) < self._read_to:  # it was deleted or emptied meanwhile
            self._finished, self._read_to = {}, 0
        file.seek(0)
        header = file.readline(200)
        if header and header.replace(b"\r", b"") != _HEADER:
            family = FORMAT.partition("/")[0].encode()
            found = quoted(header.decode(errors="replace").strip())
            cause = f"{found} is another version of" if family in header else "it is not in"
            raise InputError(f"{cause} the format {FORMAT}; the file was left as it is")
        self._read_to = file.seek(max(self._read_to, len(header)))
        damaged = 0
        for line in file:
            if not line.endswith(b"\n"):
                break
            self._read_to += len(line)
            if entry := _read_line(line):
                self._finished.setdefault(entry[0], {})[entry[1].number] = entry[1]
            else:
                damaged += 1
        if damaged:
            message = f"journal {self._path}: ignored {damaged:,} damaged line(s)"
            warnings.warn(message, InputWarning, stacklevel=2)

    def _accept(self, campaign: Campaign, key: str, former: str) -> dict[int, FinishedTrial]:
        """Refuse another command's journal, and give the old trials that this campaign adopts.

        A command starts with the same campaign each time. Its later ones may be new.
        """
        taken = dict(json.loads(line.result) for line in self._finished.get(_ADOPTED, {}).values())
        is_known = any(name in self._finished or name in taken for name in (key, former))
        old = {
            name: trials
            for name, trials in self._finished.items()
            if name not in (_ADOPTED, *taken.values()) and not name.startswith("id-")
        }
        if not (self._accepted or is_known or not self._finished or (self._adopt and old)):
            hint = "if an earlier release ran this command, add --adopt-journal; else " * bool(old)
            raise InputError(
                "it holds the trials of another campaign (another model, seed, setting or "
                f"version), and was left as it is; {hint}name a new file, or delete this one"
            )
        if not self._accepted and self._adopt and not taken and not old:
            message = f"journal {self._path}: --adopt-journal found nothing to adopt"
            warnings.warn(message, InputWarning, stacklevel=2)
        # Revision 1 is what a campaign computed when journals went by its code.
        is_old = campaign.identity is None or campaign.identity[1] == 1
        if old and is_old and not is_known and self._adopt:
            results = {name: {i: x.result for i, x in old[name].items()} for name in old}
            if match := matching_campaign(campaign.result_of, results):
                line = FinishedTrial(len(taken), json.dumps([key, match]), ())
                self._unwritten.append(_line(_ADOPTED, line))
                taken[key] = match
            elif not taken:
                raise InputError(
                    "its trials give other results when they are run again, so it is not this "
                    "command's journal; it was left as it is"
                )
        self._accepted = True
        adopted = self._finished.get(taken.get(key) or taken.get(former, ""), {})
        inherited = adopted | self._finished.get(former, {})
        if inherited and campaign.packages:
            warnings.warn(
                f"journal {self._path}: an earlier release wrote some trials without the version "
                f"of {' and '.join(campaign.packages)}; if that has changed, use a new journal",
                InputWarning,
                stacklevel=2,
            )
        return inherited
