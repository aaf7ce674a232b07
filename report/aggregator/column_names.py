"""Withholds the names of columns that were made from cell values, as a pivot macro makes them."""

from report.aggregator.selection import Project
from report.model import withholding
from report.model.findings import ColumnState
from report.model.lineage import ALL, TableLineage


def withhold_column_names(project: Project, *, without_values: bool) -> dict[str, dict[str, str]]:
    """Rename these columns, and return their new names by table and key. A name that the YAML gives is kept."""
    tables = project.tables
    personal = {
        (table.id, name)
        for table in tables.values()
        for column in table.columns
        if column.is_personal
        for name in (column.key, ALL)
    }
    withheld: dict[str, dict[str, str]] = {}
    if not without_values and not any(table.privacy.is_private for table in tables.values()):
        return withheld
    for key in project.graph.parents:
        if not (table := tables.get(key)) or not (lineage := table.node.lineage):
            continue
        may_quote = without_values or table.privacy.is_private
        values = withholding.quoted_values(table.node.sql) if may_quote else set()
        table.quotes_personal_data = any((parent, ALL) in personal for parent in lineage.unread_parents)
        for column in (each for each in table.columns if not each.declared and not each.tests):
            origins = lineage.columns.get(column.key, {})
            taken = [name for parent, name in origins if name in withheld.get(parent, ())]
            is_sensitive = without_values or table.quotes_personal_data or not personal.isdisjoint(origins)
            if (taken and withholding.is_named_after(column.key, withholding.as_values(taken))) or (
                values and is_sensitive and _is_new(column, lineage) and withholding.is_named_after(column.key, values)
            ):
                names = withheld.setdefault(key, {})
                column.name = names[column.key] = f"withheld name {len(names) + 1}"
                column.is_name_withheld = True
    return withheld


def _is_new(column: ColumnState, lineage: TableLineage) -> bool:
    return all(name != column.key for _, name in lineage.columns.get(column.key, ()))
