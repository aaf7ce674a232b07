"""The two tables of recorded invocations."""

import sqlalchemy as sa

from report.store.tables import KEY, metadata

# A row is all that is known of one dbt command. What is bulky is in `texts`, and `entry` holds its digest.
invocations = sa.Table(
    "dqreport_invocations",
    metadata,
    sa.Column("id", KEY, primary_key=True),
    sa.Column("format", sa.Integer, nullable=False),
    sa.Column("entry", sa.UnicodeText, nullable=False),
)

# The content is in Base64, since every driver and database can store text of any length.
texts = sa.Table(
    "dqreport_texts",
    metadata,
    sa.Column("id", KEY, primary_key=True),
    sa.Column("packed", sa.Text, nullable=False),
)
