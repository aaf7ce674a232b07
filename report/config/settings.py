"""All settings, laid out as in dqreport.yml.

To add one, declare a field with `setting` here, in `destinations`, or in report.model.options if a stage needs to
see it. Then run `make docs`. `--help` imports these three modules, so they import no reader.
"""

# ruff: noqa: RUF009 (`setting` returns a dataclass field)

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from report.config.destinations import Alerts, Chat, Mail, Publishing
from report.model.declaration import (
    ANALYSING,
    CHECK,
    COMPARE,
    CONNECTING,
    DOCTOR,
    FILE,
    FOLDER,
    MAX_DAYS,
    MONITOR,
    NAMES,
    RECORD,
    RENDERING,
    REPORTING,
    SEND_REPORT,
    SENDING,
    SWITCH,
    URL,
    Setting,
    ValueType,
    any_of,
    count,
    setting,
    text,
)
from report.model.errors import UsageError
from report.model.options import DEFAULT_STORE, Look, Options, ProjectOptions, ReportOptions

if TYPE_CHECKING:
    from report.config.audiences import Audience
    from report.config.connections import ProjectConnection

DEFAULT_SUITES = Path("checks")
DEFAULT_DRY_RUN = Path("edr_target/dry-run")
DEFAULT_PAGE = "elementary_report.html"
GATE_STATUSES = ("warn", "fail", "error", "skipped", "unknown", "not_run")


@dataclass(frozen=True, kw_only=True)
class Connection:
    VERBS = CONNECTING

    url: str | None = setting(text("URL"), "Connect to this SQLAlchemy URL, or duckdb:///FILE, not to a profile.")
    engine: Any = setting(
        ValueType("values.unchanged"),
        "A SQLAlchemy engine, which only Python can give.",
        flag_verbs=(),
        has_variable=False,
        has_key=False,
    )
    schema: tuple[str, ...] = setting(NAMES, "The schema of Elementary's tables, one for each project.", default=())
    profile: str | None = setting(text("NAME"), "The dbt profile.", default_text="elementary, else the project's own")
    profiles_dir: Path | None = setting(
        FOLDER, "The folder of profiles.yml.", default_text="where dbt looks", short_flags=("-p",)
    )
    profile_target: str | None = setting(
        text("NAME"), "The target within the profile.", default_text="the profile's", short_flags=("-t",)
    )
    project_dir: Path | None = setting(
        FOLDER, "The dbt project, whose profile can then be used.", default_text="the current folder"
    )
    artifacts: tuple[Path, ...] = setting(
        ValueType("values.paths", "PATH", repeatable=True),
        "Read dbt's target folder, or a folder of copies of it, not a warehouse.",
        CONNECTING,
        default=(),
        verb_help={
            "check": "dbt's target folder, whose manifest says which tables are private.",
            "record": "Record dbt's target folder, or a folder of copies of it.",
            "compare": "The target folder of the pull request's run.",
        },
    )


@dataclass(frozen=True, kw_only=True)
class Report(ReportOptions):
    dbt_target: tuple[str, ...] = setting(
        NAMES,
        "Use the runs of this dbt target.",
        (*ANALYSING, *COMPARE),
        verb_help={"compare": "Take the runs of this dbt target as the base."},
        default=(),
        default_text="prod or production, else the only one",
    )
    file_path: Path | None = setting(
        ValueType("values.html_path", "FILE"), "The HTML file to write.", RENDERING, default_text="in --target-path"
    )
    json_path: Path | None = setting(
        FILE,
        "Also write the findings as JSON.",
        (*RENDERING, *COMPARE),
        verb_help={"compare": "Write the verdict as JSON."},
    )
    target_path: Path = setting(FOLDER, "The folder for output.", RENDERING, default=Path("edr_target"))
    open_browser: bool = setting(SWITCH, "Open the report when run from a terminal.", RENDERING, default=True)
    quiet_logs: bool = setting(
        SWITCH, "Print only notices and errors.", (*ANALYSING, *CHECK, *RECORD, *COMPARE), default=False
    )
    fail_under: float | None = setting(
        ValueType("values.percentage", "SCORE"), "Exit 3 if the score is under this percentage.", REPORTING
    )
    fail_on: tuple[str, ...] = setting(
        any_of(*GATE_STATUSES, metavar="STATUS", repeatable=True),
        "Exit 3 if a test has this status, such as fail,error.",
        REPORTING,
        default=(),
    )
    junit_path: Path | None = setting(FILE, "Also write the results as JUnit XML.", REPORTING)
    markdown_path: Path | None = setting(
        FILE,
        "Also write a summary in Markdown.",
        (*REPORTING, *COMPARE),
        verb_help={"compare": "Write a comment for the pull request."},
    )
    lineage_path: Path | None = setting(FILE, "Also write the column lineage as JSON.", REPORTING)
    report_url: str | None = setting(
        URL,
        "Where people open the report, for links.",
        (*REPORTING, *MONITOR),
        edr_name="slack_report_url",
        edr_keys=("aws.report_url", "google.report_url", "azure.report_url"),
    )
    include: tuple[str, ...] = setting(
        any_of("description", "descriptions"), "Add tests' descriptions to mail and chat.", SEND_REPORT, default=()
    )
    dry_run: Path | None = setting(
        ValueType("values.folder_or_switch", "[DIR]", (DEFAULT_DRY_RUN,), value_optional=True),
        "Send nothing, and write what would be sent to this folder.",
        SENDING,
        default_text=DEFAULT_DRY_RUN.as_posix(),
    )

    @property
    def page_path(self) -> Path:
        return self.file_path or self.target_path / DEFAULT_PAGE

    @property
    def output_paths(self) -> list[Path]:
        paths = (self.page_path, self.json_path, self.junit_path, self.markdown_path, self.lineage_path)
        return [path for path in paths if path]

    def window_end(self, now: datetime) -> datetime:
        return self.in_utc(self.as_of or now.replace(microsecond=0))

    def in_utc(self, moment: datetime) -> datetime:
        """Convert a time to UTC. One without a zone is read in the report's zone, never in the host's."""
        return moment.replace(tzinfo=moment.tzinfo or self.timezone).astimezone(UTC)


@dataclass(frozen=True, kw_only=True)
class Settings(ProjectOptions):
    """The sections and the top-level settings. Names are unique across sections, as flags and variables have none."""

    publish: Publishing = Publishing()
    mail: Mail = Mail()
    chat: Chat = Chat()
    alerts: Alerts = Alerts()
    connection: Connection = Connection()
    report: Report = Report()
    page: Look = Look()

    connections: tuple[dict[str, Any], ...] = setting(
        ValueType("connections.read_connections"),
        "The dbt projects of a report that covers several.",
        CONNECTING,
        default=(),
        flag_verbs=(),
    )
    audiences: tuple[Audience, ...] = setting(
        ValueType("audiences.read_audiences"),
        "The groups of recipients that each get one slice of the report.",
        SEND_REPORT,
        default=(),
        flag_verbs=(),
    )
    suites: tuple[Path, ...] = setting(
        ValueType("values.paths", "PATH", repeatable=True),
        "A suite of checks, or a folder of them.",
        (*REPORTING, *MONITOR, *CHECK),
        default=(),
        default_text=str(DEFAULT_SUITES),
    )
    store: str | None = setting(
        text("URL"),
        "Where state is kept: a SQLAlchemy URL or SQLite file.",
        (*REPORTING, *MONITOR, *CHECK, *RECORD, *COMPARE, *DOCTOR),
        default_text=DEFAULT_STORE,
    )
    recorded: bool = setting(
        SWITCH,
        "Read the runs that `record` kept in the store, not a warehouse.",
        (*REPORTING, *MONITOR, *COMPARE, *DOCTOR),
        default=False,
    )
    recorded_project: tuple[str, ...] = setting(
        NAMES,
        "Read only this recorded project.",
        (*REPORTING, *MONITOR, *RECORD, *COMPARE, *DOCTOR),
        default=(),
        verb_help={"record": "Record under this name, not the dbt project's."},
    )
    base: tuple[Path, ...] = setting(
        ValueType("values.paths", "PATH", repeatable=True),
        "The artifacts of production, for `compare` to judge a run against.",
        COMPARE,
        default=(),
    )
    git_sha: str | None = setting(text("SHA"), "The commit that dbt's latest command ran.", RECORD, has_key=False)
    retention_days: int | None = setting(
        count(MAX_DAYS),
        "Delete results of checks, and recorded runs, older than this.",
        (*CHECK, *RECORD),
        default_text="keep all",
        verb_help={
            "check": "Delete results of checks older than this.",
            "record": "Delete recorded runs older than this.",
        },
    )
    config: Path | None = setting(
        FILE, "The settings file.", CONNECTING, default_text="dqreport.yml, if there is one", has_key=False
    )
    config_dir: Path = setting(
        FOLDER,
        "The folder of edr's config.yml.",
        CONNECTING,
        default=Path("~/.edr"),
        short_flags=("-c",),
        has_key=False,
    )
    # The names of the settings that were given, and not left at their defaults.
    given: frozenset[str] = field(default=frozenset(), compare=False, metadata={"setting": None})

    @property
    def projects(self) -> list[ProjectConnection]:
        from report.config.connections import list_projects

        return list_projects(self.connection, self.connections)

    @property
    def suite_paths(self) -> tuple[Path, ...]:
        return self.suites or ((DEFAULT_SUITES,) if DEFAULT_SUITES.is_dir() else ())

    def options(self, now: datetime) -> Options:
        report = self.report
        as_of = report.window_end(now)
        since = report.in_utc(report.since) if isinstance(report.since, datetime) else report.since
        if isinstance(since, datetime) and since > as_of:
            raise UsageError(
                f"--since is after the end of the window, {as_of:%Y-%m-%d %H:%M} UTC. "
                "Give an earlier time, or a span such as 36h."
            )
        shared = {each.name: getattr(report, each.name) for each in fields(ReportOptions)}
        shared |= {each.name: getattr(self, each.name) for each in fields(ProjectOptions)}
        shared |= {"as_of": as_of, "since": since}
        return Options(**shared, dbt_targets=report.dbt_target, look=self.page)


def _declared_in(section: type[Any]) -> Iterator[tuple[str, Setting]]:
    for each in fields(section):
        if declared := each.metadata.get("setting"):
            yield each.name, declared._replace(verbs=declared.verbs or section.VERBS)


SECTIONS: dict[str, type[Any]] = {each.name: type(each.default) for each in fields(Settings) if not each.metadata}
# Top-level settings are not listed here.
SECTION_OF = {name: key for key, section in SECTIONS.items() for name, _ in _declared_in(section)}
# Every setting by name, in the order of `--help`.
SETTINGS = {name: declared for section in (*SECTIONS.values(), Settings) for name, declared in _declared_in(section)}
