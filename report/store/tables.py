"""The tables of the current format. Times are seconds since 1970, which every database stores alike.

After a release, a change here needs a step in `migrations`.
"""

import hashlib
import json

import sqlalchemy as sa

metadata = sa.MetaData()

# T-SQL's default collation ignores case, and scans an index of varchar when a driver sends the key as nvarchar.
_BINARY = "Latin1_General_100_BIN2"
# Names can be longer than some databases allow in a key, so keys are digests of them.
KEY = sa.String(64).with_variant(sa.String(64, collation=_BINARY), "mssql")
_NAME = sa.Unicode(100).with_variant(sa.Unicode(100, collation=_BINARY), "mssql")

formats = sa.Table(
    "dqreport_format",
    metadata,
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
)

locks = sa.Table(
    "dqreport_locks",
    metadata,
    sa.Column("id", KEY, primary_key=True),
    sa.Column("token", KEY, nullable=False),
    sa.Column("machine", KEY, nullable=False),
    sa.Column("pid", sa.Integer, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
)

# A row is what one feed, which is a destination within a scope, was last sent about one subject.
alerts = sa.Table(
    "dqreport_alerts",
    metadata,
    sa.Column("id", KEY, primary_key=True),
    sa.Column("feed", KEY, nullable=False, index=True),
    sa.Column("subject", sa.UnicodeText, nullable=False),
    sa.Column("statuses", sa.String(64), nullable=False),
    sa.Column("opened_at", sa.Double, nullable=False),
    sa.Column("closed_at", sa.Double),
    sa.Column("told_until", sa.Double, nullable=False, key="known_until"),
    sa.Column("sent_at", sa.Double, nullable=False),
    # These are null in rows of format 1.
    sa.Column("scope", KEY),
    sa.Column("read_at", sa.Double),
    sa.Column("title", sa.UnicodeText),
    sa.Column("category", sa.String(16)),
    sa.Column("meta_channel", sa.UnicodeText),
    sa.Column("thread", KEY),
    sa.Column("story", sa.UnicodeText),
    sa.Column("headline", sa.UnicodeText),
    # A JSON list.
    sa.Column("cause_owners", sa.UnicodeText),
    sa.Column("acknowledged_at", sa.Double),
)

# A row says which scope a warehouse and project belong to.
origins = sa.Table(
    "dqreport_origins",
    metadata,
    sa.Column("id", KEY, primary_key=True),
    sa.Column("combination", KEY, nullable=False),
    sa.Column("name", sa.UnicodeText, nullable=False),
    sa.Column("scope", sa.UnicodeText, nullable=False),
    sa.Column("run", sa.UnicodeText),
    sa.Column("run_at", sa.Double),
)

# A row says up to when one feed has been sent everything within one selection.
watches = sa.Table(
    "dqreport_watches",
    metadata,
    sa.Column("id", KEY, primary_key=True),
    sa.Column("seen_until", sa.Double, nullable=False),
)

# A row says for how long `monitor` has nothing to send, unless something changes. Its fields are QuietSpell's.
quiet_spells = sa.Table(
    "dqreport_quiet_spells",
    metadata,
    sa.Column("fingerprint", KEY, primary_key=True),
    sa.Column("scope", sa.UnicodeText, nullable=False),
    sa.Column("ledgers", KEY, nullable=False),
    sa.Column("starts_at", sa.Double, nullable=False),
    sa.Column("ends_at", sa.Double, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    # A JSON list.
    sa.Column("notices", sa.UnicodeText, nullable=False),
)

# A row says that a reported id, whose digest is `mark`, leads to the database whose id is `place`.
known_ids = sa.Table(
    "dqreport_places",
    metadata,
    sa.Column("id", KEY, primary_key=True),
    sa.Column("mark", KEY, nullable=False, index=True),
    sa.Column("place", KEY, nullable=False, index=True),
    sa.Column("is_replica", sa.Boolean, nullable=False),
    sa.Column("seen_at", sa.Double, nullable=False),
)

checks = sa.Table(
    "dqreport_checks",
    metadata,
    sa.Column("id", KEY, primary_key=True),
    sa.Column("place", KEY, nullable=False, index=True),
    sa.Column("definition", sa.UnicodeText, nullable=False),
)

check_runs = sa.Table(
    "dqreport_check_runs",
    metadata,
    sa.Column("id", KEY, primary_key=True),
    sa.Column("place", KEY, nullable=False),
    sa.Column("suite", _NAME, nullable=False),
    sa.Column("is_whole", sa.Boolean, nullable=False),
    sa.Column("state", sa.String(16), nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("finished_at", sa.Double),
    sa.Index("dqreport_check_runs_by_time", "place", "started_at"),
)

check_results = sa.Table(
    "dqreport_check_results",
    metadata,
    sa.Column("run_id", KEY, primary_key=True),
    sa.Column("name", _NAME, primary_key=True),
    sa.Column("status", sa.String(16), nullable=False),
    sa.Column("finished_at", sa.Double),
    sa.Column("seconds", sa.Double),
    sa.Column("attempts", sa.Integer),
    sa.Column("failing_rows", sa.BigInteger),
    sa.Column("message", sa.UnicodeText),
    sa.Column("statement_id", KEY),
    sa.Column("sample", sa.UnicodeText),
    sa.Column("withheld", sa.UnicodeText),
)

# The same SQL runs every time, so it is kept once.
statements = sa.Table(
    "dqreport_statements",
    metadata,
    sa.Column("id", KEY, primary_key=True),
    sa.Column("owner", KEY, nullable=False, index=True),
    sa.Column("text", sa.UnicodeText, nullable=False),
)


def key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
