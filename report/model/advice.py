"""Advice on the test suite itself: the rules in words, their settings, and what they find."""

from collections.abc import Mapping

from msgspec import Struct, field

SILENT = "Detects nothing"
SEVERITY = "Severity"
PLACEMENT = "Placement"
PRIVACY = "Privacy"


class Rule(Struct, frozen=True):
    id: str
    topic: str
    title: str
    why: str
    # The numbers that dqreport.yml can change, with their defaults. `most` caps the findings that are listed.
    tuning: Mapping[str, float] = {}


# Most serious first.
_RULES = (
    Rule(
        "collection-off",
        SILENT,
        "Elementary is not recording everything",
        "What its on-run-end hook does not write, no report or alert can show.",
    ),
    Rule(
        "no-timestamp-column",
        SILENT,
        "Anomaly tests without a timestamp column",
        "They compare totals of the whole table instead of time buckets, so one bad day hardly moves the number.",
    ),
    Rule(
        "blind-band",
        SILENT,
        "Expected ranges too wide to catch anything",
        "A test passes whatever lies in its range, and one earlier spike widens that for the whole training period.",
        {"deviations": 6},
    ),
    Rule(
        "timestamp-baseline-type",
        SILENT,
        "Schema baselines that say timestamp",
        "On Fabric and SQL Server, timestamp means a row version, so the baseline can never match a time column.",
    ),
    Rule("never-run", SILENT, "Tests that never ran", "They look like coverage in the project, and check nothing."),
    Rule(
        "unguarded-cast",
        PLACEMENT,
        "Casts that hide bad values",
        "A TRY_ cast turns a bad value into a null without a word, and the row then drops out of joins and periods.",
    ),
    Rule("untested", PLACEMENT, "Gold tables without tests", "People rely on these, and they stay quiet when wrong."),
    Rule(
        "fact-without-key",
        PLACEMENT,
        "Facts without a tested key",
        "A join that fans out doubles every sum, and only a test of the key notices.",
    ),
    Rule(
        "untagged-personal-column",
        PRIVACY,
        "Personal data without a tag",
        "This report follows the values, but catalogs, masking policies and dbt's selectors see only the tags.",
        {"most": 20},
    ),
    Rule(
        "zero-should-error",
        SEVERITY,
        "Empty loads that only warn",
        "fail_on_zero needs no training, so it deserves to stop the build from its first day.",
    ),
    Rule(
        "still-learning",
        SILENT,
        "Anomaly tests that are still learning",
        "With few points a test cannot tell an anomaly from chance, so its passes mean little for now.",
        {"days": 14},
    ),
    Rule(
        "constant-warning",
        SEVERITY,
        "Warnings that never stop",
        "People learn to skip a warning that is always there, and then miss the new ones.",
        {"days": 14, "percent": 90},
    ),
    Rule(
        "flaky",
        SEVERITY,
        "Flaky tests",
        "Either the fault keeps coming back, or the test runs while data is still arriving. Both wear out trust.",
        {"incidents": 3},
    ),
    Rule(
        "error-too-early",
        SEVERITY,
        "New anomaly tests that can stop the build",
        "A new anomaly test raises false alarms while it learns. Start at warn, and promote it once it is stable.",
        {"days": 14},
    ),
    Rule(
        "missing-monitor",
        PLACEMENT,
        "Tables without their layer's monitors",
        "Bronze guards the shape and size of loads, silver the content and freshness, and gold what people read.",
    ),
    Rule(
        "untested-column",
        PLACEMENT,
        "Untested columns that feed a dashboard",
        "A table with a few tests looks covered, while the figures that people read may have none.",
        {"most": 20},
    ),
    Rule("unowned", PLACEMENT, "Gold tables without an owner", "When one breaks, the alert names nobody to fix it."),
    Rule(
        "ready-to-promote",
        SEVERITY,
        "Anomaly tests that are ready for error",
        "They have been stable for long enough to be trusted, and at warn they let bad data through.",
        {"days": 14},
    ),
    Rule(
        "wrong-layer",
        PLACEMENT,
        "Monitors in the wrong layer",
        "Raw columns are noisy until silver cleans them, and gold's schema changes only when you change it.",
    ),
    Rule(
        "default-monitors",
        PLACEMENT,
        "Column tests with every default monitor",
        "Each monitor is another chance of a false alarm, and most say nothing about this column.",
    ),
    Rule(
        "wide-sweep",
        PLACEMENT,
        "Sweeps over all columns",
        "They are slow, and with so many series some are unusual by chance alone.",
        {"columns": 20},
    ),
    Rule(
        "repeated-downstream",
        PLACEMENT,
        "Tests repeated downstream",
        "A guarantee needs testing once, where it begins. The repeat costs time and raises a second alarm.",
        {"runs": 5},
    ),
)
RULES = {rule.id: rule for rule in _RULES}


class RuleSettings(Struct, frozen=True, kw_only=True):
    enabled: bool = True
    # A selector of the tests and tables that the rule leaves alone.
    exclude: str | None = None
    tuning: Mapping[str, float] = {}


class Advice(Struct, kw_only=True):
    rule: str
    subject: str
    # A source's id names both its table and its freshness test.
    is_test: bool
    title: str
    # Says what the evidence is, and what to do.
    message: str
    # The fix, ready to paste into a properties file. It holds the fixes of all the advice on the subject.
    yaml: str = ""
    # True if following the advice removes the test.
    drops: bool = False
    # The test passed a value that a person should look at.
    look: bool = False


class Cost(Struct):
    """The cost of running every test once, each at its median duration."""

    tests: int = 0
    seconds: float = 0.0
    saved_tests: int = 0
    saved_seconds: float = 0.0


class Audit(Struct, frozen=True):
    # Sorted by rule, most serious first.
    advice: list[Advice] = []
    layers: dict[str, Cost] = {}
    total: Cost = field(default_factory=Cost)
    rules_off: list[str] = []
