"""Decides whether the data that a test or a build touched may be shown, and why not."""

from collections.abc import Collection, Mapping
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from report.model.history import Node, Test, kind_of, parents_first, readable_tables
from report.model.personal_data import Marks, has_tag, is_marked, is_personal, nodes_with_unknown_marks


class Privacy(Enum):
    """The reason why data is withheld, or OPEN if it is not."""

    OPEN = auto()
    # The data is private, whatever the options say.
    SAMPLES_DISABLED = auto()
    MARKS_UNREADABLE = auto()
    PERSONAL_DATA = auto()
    # It read what earlier SQL made from a table with personal data.
    EARLIER_SQL = auto()
    # It reads a view that filters or counts personal data, which only an error can quote.
    ERRORS_MAY_QUOTE = auto()
    # --disable-samples was given.
    DISABLED_BY_OPTION = auto()
    # It is unknown whether the data is private. `--disable-samples false` opens it.
    LINEAGE_UNKNOWN = auto()
    TAGS_UNKNOWN = auto()

    @property
    def is_private(self) -> bool:
        return self in _PRIVATE

    @property
    def hides_samples(self) -> bool:
        return self not in _WITH_SAMPLES

    @property
    def hides_messages(self) -> bool:
        """Tags are often unknown only because no column is described, which must not hide why something failed."""
        return self not in _WITH_MESSAGES


_PRIVATE = (Privacy.SAMPLES_DISABLED, Privacy.MARKS_UNREADABLE, Privacy.PERSONAL_DATA, Privacy.EARLIER_SQL)
_WITH_SAMPLES = (Privacy.OPEN, Privacy.ERRORS_MAY_QUOTE)
_WITH_MESSAGES = (Privacy.OPEN, Privacy.TAGS_UNKNOWN)


class PrivacyPolicy(Struct, frozen=True, dict=True):
    # The tables that will be asked about, and their ancestors.
    nodes: Mapping[str, Node]
    # The tables that hold personal data, from `personal_data.personal_columns`.
    private_tables: Marks
    pii_tags: Collection[str]
    disable_samples: bool | None

    def of_test(self, test: Test, *, tags_known: bool = True) -> Privacy:
        """`tags_known` says whether the tags of the project's tables and columns were stored."""
        if test.samples_disabled:
            return Privacy.SAMPLES_DISABLED
        tables = [self.nodes[key] for key in test.reads if key in self.nodes]
        if test.tags_unreadable or any(table.tags_unreadable for table in tables):
            return Privacy.MARKS_UNREADABLE
        tags = (*test.tags, *test.table_tags, *test.result_tags)
        if has_tag(tags, self.pii_tags) or is_marked(test.meta, self.pii_tags):
            return Privacy.PERSONAL_DATA
        # Without its metadata a test may read any table at all.
        privacy = self._of_reading(test.reads, is_complete=test.in_metadata)
        has_metadata = tags_known and all(map(self._has_metadata, test.reads))
        if not has_metadata and not privacy.hides_samples and self.disable_samples is None:
            # Unlike TAGS_UNKNOWN, LINEAGE_UNKNOWN keeps the errors hidden.
            return Privacy.TAGS_UNKNOWN if privacy is Privacy.OPEN else Privacy.LINEAGE_UNKNOWN
        return privacy

    def of_build(self, node_id: str) -> Privacy:
        privacy = self._of_reading(self._read_by_build(node_id))
        return self._of_hooks if privacy is Privacy.OPEN and kind_of(node_id) == "operation" else privacy

    def _of_reading(self, table_ids: Collection[str], *, is_complete: bool = True) -> Privacy:
        """Judge a query by the tables that it reads. A mark on one column counts for its whole table."""
        if not self.private_tables.keys().isdisjoint(table_ids):
            return Privacy.PERSONAL_DATA
        if self.disable_samples:
            return Privacy.DISABLED_BY_OPTION
        if self.disable_samples is None and not (is_complete and self._unknown_tables.isdisjoint(table_ids)):
            return Privacy.LINEAGE_UNKNOWN
        return Privacy.OPEN if self._quoting_views.isdisjoint(table_ids) else Privacy.ERRORS_MAY_QUOTE

    @cached_property
    def _quoting_views(self) -> set[str]:
        """A view's SQL runs within each query of it, so an error there can quote any column that the view uses."""
        views = {key: node for key, node in self.nodes.items() if node.materialization in ("view", "ephemeral")}
        quoting: set[str] = set()
        for key, parents in parents_first(views).items() if self.private_tables else ():
            if lineage := views[key].lineage:
                used = lineage.row_origins.union(*lineage.columns.values())
                if not quoting.isdisjoint(parents) or any(
                    is_personal(each, self.nodes, self.private_tables) for each in used
                ):
                    quoting.add(key)
        return quoting

    @cached_property
    def _of_hooks(self) -> Privacy:
        """A hook may read any table. Tables without metadata count only where no model has any."""
        has_models = any(node.in_metadata for node in self.nodes.values() if node.kind == "model")
        return self._of_reading(self.private_tables if has_models else self.nodes.keys())

    @cached_property
    def _unknown_tables(self) -> set[str]:
        return nodes_with_unknown_marks(self.nodes)

    def _has_metadata(self, key: str) -> bool:
        """No metadata holds functions, so none can be missed."""
        return (key in self.nodes and self.nodes[key].in_metadata) or kind_of(key) == "function"

    def _read_by_build(self, node_id: str) -> set[str]:
        """Return the table and what its SQL reads, which includes what its ephemeral parents read."""
        node = self.nodes[node_id]
        inlined = (
            each for each in readable_tables(node.parents, self.nodes).values() if each.materialization == "ephemeral"
        )
        # A parent counts even if nothing else is known of it.
        return {node_id}.union(node.parents, *(each.parents for each in inlined))
