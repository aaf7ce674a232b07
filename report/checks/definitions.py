"""Compares the suites' files with the checks in a store, to which other teams' folders may write too."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from report.checks.model import Check, Suite
from report.model.copying import replace
from report.model.machine import this_machine
from report.store.checks import CheckDefinition, Origin
from report.store.tables import key as digest

Stored = Mapping[str, CheckDefinition]


@dataclass(frozen=True)
class Folders:
    """The suites that were read, and the files and folders that were searched for them."""

    suites: Sequence[Suite]
    paths: Sequence[Path]
    # The default store lies in the working folder, so no other team writes to it.
    own_the_store: bool = False

    @cached_property
    def checks(self) -> dict[str, tuple[Suite, Check]]:
        return {suite.id_of(check): (suite, check) for suite in self.suites for check in suite.checks}

    def definition(self, suite: Suite, check: Check, read_tables: Sequence[tuple[str, ...]] = ()) -> CheckDefinition:
        return CheckDefinition(
            suite=suite.name,
            name=check.name,
            type=check.type,
            path=suite.path.as_posix(),
            description=check.description or suite.description,
            column=", ".join(check.columns),
            tables=tuple(dict.fromkeys(filter(None, (check.table, *read_tables)))),
            severity=check.severity,
            owners=check.owners,
            tags=check.tags,
            settings=check.shown,
            **self._origin_and_schedule(suite),
        )

    def own(self, stored: Stored) -> dict[str, CheckDefinition]:
        """Return the live checks that came from these folders, or from a folder that has since moved here."""
        live = {key: each for key, each in stored.items() if not each.retired}
        if self.own_the_store:
            names = {suite.name for suite in self.suites}
            return {key: each for key, each in live.items() if self._came_from_here(each) or each.suite in names}
        # A check that matches one of ours shows that its suite has moved here, and perhaps its whole folder.
        matching = [each for each in live.values() if self._matches_file(each) and not self._is_of_another_repo(each)]
        moved_suites = {(each.suite, each.origin) for each in matching}
        moved_folders = {_folder_of(each.origin) for each in matching if each.origin}

        def has_moved_here(each: CheckDefinition) -> bool:
            if (each.suite, each.origin) in moved_suites:
                return True
            if not each.origin:
                return each.id in self.checks
            return _folder_of(each.origin) in moved_folders and self._is_on_path(each) and not self._is_elsewhere(each)

        return {key: each for key, each in live.items() if self._came_from_here(each) or has_moved_here(each)}

    def newly_retired(self, stored: Stored) -> list[CheckDefinition]:
        """Retire each of our checks that its suite now lacks, or whose suite its folder now lacks."""
        broken = {each.id for suite in self.suites if suite.fault for each in self.checks_of_broken(suite, stored)}
        gone = (each for key, each in self.own(stored).items() if key not in self.checks and key not in broken)
        return [replace(each, retired=True) for each in gone]

    def moved_or_rescheduled(self, stored: Stored) -> list[CheckDefinition]:
        """Update our checks whose file or schedule has changed. A paused suite has no run that would store that."""
        suites = {key: self.checks[key][0] for key in self.own(stored) if key in self.checks}
        updated = (replace(stored[key], **self._origin_and_schedule(suite)) for key, suite in suites.items())
        return [each for each in updated if each != stored[each.id]]

    def checks_of_broken(self, suite: Suite, stored: Stored) -> list[CheckDefinition]:
        """Return the checks that a suite had before it broke. If its name is unreadable, its file identifies them."""
        origin, own = self._file_origins[suite.path], self.own(stored)

        def was_in_file(each: CheckDefinition) -> bool:
            if each.origin and _is_within(each.origin, origin):
                return True
            is_named = each.suite == suite.name or Path(each.path) == suite.path
            return is_named and (each.id in own or not self._is_elsewhere(each))

        return [
            each for key, each in stored.items() if not each.retired and key not in self.checks and was_in_file(each)
        ]

    def clashing_ids(self, stored: Stored) -> set[str]:
        """Return the ids of our checks under which another folder has stored a different check."""
        own = self.own(stored)
        others = (each for key, each in stored.items() if key in self.checks and key not in own and not each.retired)
        return {each.id for each in others if self._is_elsewhere(each) and not self._matches_file(each)}

    def _origin_and_schedule(self, suite: Suite) -> dict[str, Any]:
        origin = self._file_origins[suite.path]
        return {"origin": origin, "cron": suite.cron, "timezone": suite.timezone.key, "paused": not suite.enabled}

    @cached_property
    def _origins(self) -> dict[Path, Origin]:
        return {path: _origin_of(path) for path in self.paths}

    @cached_property
    def _file_origins(self) -> dict[Path, Origin]:
        """Derive each file's origin from its folder's, so that git runs only once for a folder."""
        found = {}
        for suite in self.suites:
            folder = next(path for path in self.paths if suite.path.is_relative_to(path))
            origin, rest = self._origins[folder], suite.path.relative_to(folder)
            inside = Path(origin.in_repository, rest).as_posix() if origin.repository else ""
            found[suite.path] = replace(origin, path=Path(origin.path, rest).as_posix(), in_repository=inside)
        return found

    def _came_from_here(self, check: CheckDefinition) -> bool:
        if check.origin and any(_is_within(check.origin, folder) for folder in self._origins.values()):
            return True
        # In a shared store, a relative path says nothing of the folder that it started from.
        is_path_reliable = self.own_the_store or (not check.origin and Path(check.path).is_absolute())
        return is_path_reliable and self._is_on_path(check)

    def _is_on_path(self, check: CheckDefinition) -> bool:
        return any(Path(check.path).resolve().is_relative_to(path.resolve()) for path in self.paths)

    def _matches_file(self, stored: CheckDefinition) -> bool:
        """Whether our files have a check with this id, type, table and column."""
        if stored.id not in self.checks:
            return False
        _, check = self.checks[stored.id]
        is_on_same_table = not check.table or stored.tables[:1] == (check.table,)
        return is_on_same_table and (stored.type, stored.column) == (check.type, ", ".join(check.columns))

    def _is_of_another_repo(self, check: CheckDefinition) -> bool:
        ours = {folder.repository for folder in self._origins.values() if folder.repository}
        theirs = check.origin.repository if check.origin else ""
        return bool(ours and theirs) and theirs not in ours

    def _is_elsewhere(self, check: CheckDefinition) -> bool:
        """Whether a check from outside these folders is known to live on, in another repository or on this machine."""
        if (file := check.origin) is None:
            return False
        return any(
            (file.repository and folder.repository and file.repository != folder.repository)
            or (file.machine == folder.machine and Path(file.path).exists())
            for folder in self._origins.values()
        )


def _folder_of(origin: Origin) -> tuple[str, Path]:
    return origin.machine, Path(origin.path).parent


def _origin_of(path: Path) -> Origin:
    path = path.resolve()
    folder = path if path.is_dir() else path.parent
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    if root and (remote := _remote(root)):
        return Origin(this_machine(), path.as_posix(), digest(remote), path.relative_to(root).as_posix())
    return Origin(this_machine(), path.as_posix())


def _is_within(file: Origin, folder: Origin) -> bool:
    if file.repository and folder.repository:
        is_inside = Path(file.in_repository).is_relative_to(folder.in_repository)
        return file.repository == folder.repository and is_inside
    return file.machine == folder.machine and Path(file.path).is_relative_to(folder.path)


def _remote(root: Path) -> str:
    """Return the host and path of a repository's remote, which are the same over SSH and HTTPS and hold no token."""
    command = ["git", "config", "--local", "--get", "remote.origin.url"]
    try:
        address = subprocess.run(command, cwd=root, capture_output=True, check=False).stdout.decode(errors="replace")
    except OSError:
        return ""
    bare = re.sub(r"\A(\w+://)?([^/@]*@)?|(\.git)?/?\Z", "", address.strip().lower())
    return re.sub(r":(\d+/)?", "/", bare)
