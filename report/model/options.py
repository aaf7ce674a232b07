"""What one report covers and shows.

The settings that stages see are declared here, and reach `Options` by inheritance. report.config.settings declares
the others.
"""

# ruff: noqa: RUF009 (`setting` returns a dataclass field)

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from report.model.declaration import (
    ALL_VERBS,
    ANALYSING,
    CHECK,
    COMPARE,
    MAX_DAYS,
    MONITOR,
    RENDERING,
    REPORTING,
    SELECTOR,
    SWITCH,
    ValueType,
    count,
    setting,
    text,
)
from report.model.horizon import Horizon

if TYPE_CHECKING:
    from report.model.acknowledgements import Acknowledgement
    from report.model.advice import RuleSettings

DEFAULT_STORE = ".dqreport/store.db"


@dataclass(frozen=True, kw_only=True)
class SloTargets:
    """Uptime targets in percent. The names of layers, tags and tables are in lower case."""

    default: float = 99.0
    layers: Mapping[str, float] = field(default_factory=dict)
    tags: Mapping[str, float] = field(default_factory=dict)
    tables: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Look:
    """The `page` section of dqreport.yml. The logo is held as a data: URL."""

    VERBS = RENDERING

    title: str | None = setting(text(), "The page's heading.", default_text="the project's name")
    logo: str | None = setting(ValueType("page.image", "FILE"), "An image to show beside the title.")
    accent: str | None = setting(
        ValueType("page.colour", "COLOUR"), "The colour of links and charts, such as '#0f766e'."
    )


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """The settings that stages see from the `report` section of dqreport.yml."""

    days_back: int = setting(
        count(MAX_DAYS), "The length of the window.", (*REPORTING, *MONITOR, *COMPARE), default=30, short_flags=("-d",)
    )
    as_of: datetime | None = setting(
        ValueType("values.moment", "TIME"),
        "The end of the window, such as 2027-01-31T08:00.",
        ALL_VERBS,
        default_text="now",
    )
    timezone: ZoneInfo = setting(
        ValueType("values.zone", "ZONE"),
        "The zone that days are cut in.",
        ALL_VERBS,
        default=ZoneInfo("UTC"),
        short_flags=("-tz",),
        edr_keys=("timezone",),
    )
    since: timedelta | datetime | None = setting(
        ValueType("values.span_or_moment", "SPAN|TIME"),
        "What counts as new or fixed, such as 36h or 2d.",
        ANALYSING,
        flag_verbs=RENDERING,
    )
    select: str | None = setting(SELECTOR, "Keep only these items, such as tag:finance or +orders+.", ANALYSING)
    exclude: str | None = setting(SELECTOR, "Leave these items out.", ANALYSING)
    project_name: str | None = setting(text(), "The name to show.", ANALYSING, default_text="the dbt project's")
    env: str | None = setting(
        text(), "A label beside the name. It filters nothing.", ANALYSING, default_text="the dbt target"
    )
    repository_url: str | None = setting(
        ValueType("repository.read_repository", "URL"),
        "The dbt project's Git repository, for links to commits.",
        ANALYSING,
        default_text="that of the run's job URL",
    )
    # None leaves the choice to the privacy rules. False means that the user asked for samples.
    disable_samples: bool | None = setting(
        SWITCH,
        "Leave out sample rows and all other values from the data.",
        (*ANALYSING, *CHECK, *COMPARE),
        verb_help={
            "monitor": "Leave cell values out of error text and dimension values.",
            "compare": "Leave cell values out of error text, and strings out of SQL.",
            "check": "Store no sample rows. False stores them where tags are unknown.",
        },
    )
    disable_passed_test_metrics: bool = setting(
        SWITCH, "Leave out the charts of anomaly tests that pass.", ANALYSING, default=False, flag_verbs=RENDERING
    )
    exclude_elementary_models: bool = setting(
        SWITCH, "Leave out Elementary's own models, unless they failed.", ANALYSING, default=True, flag_verbs=RENDERING
    )
    executions_limit: int = setting(
        count(1_000_000),
        "The most results drawn for a test.",
        ANALYSING,
        default=720,
        flag_verbs=RENDERING,
        short_flags=("-el",),
    )


@dataclass(frozen=True, kw_only=True)
class ProjectOptions:
    """The settings that stages see from the top level of dqreport.yml."""

    pii_tags: Sequence[str] = setting(
        ValueType("values.tags"),
        "The tags that withhold sample rows.",
        (*ANALYSING, *CHECK, *COMPARE),
        default=("pii",),
        flag_verbs=(),
    )
    layers: Mapping[str, str] = setting(
        ValueType("values.selectors_by_name"),
        "For each layer, a selector of the tables to put in it.",
        ANALYSING,
        default={},
        flag_verbs=(),
    )
    slo: SloTargets = setting(
        ValueType("slo.read_slo"),
        "The uptime targets.",
        ANALYSING,
        default=SloTargets(),
        default_text=f"{SloTargets.default:g}%",
        flag_verbs=(),
    )
    acknowledged: Sequence[Acknowledgement] = setting(
        ValueType("acknowledgements.read_acknowledged"),
        "The failures that are known, each until a day.",
        ANALYSING,
        default=(),
        flag_verbs=(),
    )
    advice: Mapping[str, RuleSettings] = setting(
        ValueType("advice.read_advice"), "The advice rules to turn off or tune.", RENDERING, default={}, flag_verbs=()
    )


@dataclass(frozen=True, kw_only=True)
class Options(ReportOptions, ProjectOptions):
    """The checked settings of one report, with the clock applied. Every time has a zone."""

    as_of: datetime = field()
    # The dbt targets of the project that is being read.
    dbt_targets: Sequence[str] = ()
    # A further selector that narrows the selection, as for one audience.
    within: str | None = None
    look: Look = Look()
    # Every copy of these options shares it.
    horizon: Horizon = field(default_factory=Horizon, compare=False, repr=False)

    @property
    def window_start(self) -> datetime:
        return self.as_of - timedelta(days=self.days_back)
