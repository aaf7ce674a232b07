"""The address of every kind of view, in a report of harbor-0.25."""

from support import harbor as ids

_LISTS = ("incidents", "stories", "tests", "tables", "coverage", "runs", "builds", "slowest", "slos", "advice")
_FIXED = (
    "#/",
    *(f"#/{view}" for view in (*_LISTS, "dashboards", "lineage")),
    "#/lineage?q=column:amount",
    # A slip in a search shows a notice with links.
    "#/tests?q=owner:@mraia",
    *(f"#/test/{test}" for test in (ids.NEGATIVE_PAYMENT, ids.ADDRESS_ANOMALY, ids.STALE_SOURCE, ids.BROKEN_SQL)),
    "#/table/model.harbor.agg_daily_revenue",
    "#/table/exposure.harbor.revenue_dashboard",
    "#/slo/model.harbor.agg_daily_revenue",
    *(f"#/{view}/model.harbor.stg_payments?at=2026-12-13T03:00:00Z" for view in ("incident", "reach")),
    "#/run/7d5fb2fb-0c61-4781-adc4-53392a29da0d",
)
# A story's id is a digest, so its address is read from the overview.
STORY_LINK = ".story:has(.diff) .title"
SHOW_VIEW = """(fragment) => new Promise((shown) => {
  addEventListener("viewshown", () => shown(), { once: true });
  location.hash = fragment;
})"""


def every_view(story):
    return [*_FIXED, story]
