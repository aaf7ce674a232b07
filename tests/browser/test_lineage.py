import re
from itertools import combinations

import pytest
from playwright.sync_api import expect
from support.scenario import Scenario


def names(page, selector=".node"):
    return sorted(page.locator(f"{selector} b").all_inner_texts())


def node(page, name):
    return page.locator(".node", has=page.get_by_text(name, exact=True))


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def stubs(page):
    read = "all => all.map((stub) => `${stub.parentNode.querySelector('b').textContent}: ${stub.title}`)"
    return sorted(page.locator(".stub").evaluate_all(read))


def touch(page, *fingers):
    """Moves each finger, given as (x, y, right, down), and rests before lifting it so that nothing coasts on."""
    session = page.context.new_cdp_session(page)
    for step in range(9):
        points = [{"x": x + right * step / 8, "y": y + down * step / 8} for x, y, right, down in fingers]
        session.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points})
    page.wait_for_timeout(150)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_it_opens_on_the_failures_with_each_status_left_to_right(harbor):
    page = harbor("#/lineage")
    assert names(page, ".node.focus") == ["agg_page_views", "fct_orders", "shop.web_events"]
    chain = [node(page, name) for name in ("brz_orders", "fct_orders", "rpt_weekly_revenue", "Revenue dashboard")]
    assert [each.locator(".status").inner_text() for each in chain] == [
        "1 test passes",
        "1 test fails",
        "Skipped",
        "Do not rely on it",
    ]
    lefts = [each.bounding_box()["x"] for each in chain]
    assert lefts == sorted(lefts)
    assert "churn_model: 1 input not drawn" in stubs(page)
    page.fill("#search", "fct_ordrs")
    expect(page.locator("#view .heading .note")).to_have_text("0 tables matching the search")


def test_the_drawing_follows_a_typed_search_and_enter_does_not_wait_for_it(harbor):
    page = harbor("#/lineage")
    page.locator("#search").press_sequentially("dim_products")
    expect(page.locator(".node.focus b")).to_have_text(["dim_products"])
    expect(page.locator("#search")).to_be_focused()
    page.fill("#search", "snap_customers")
    page.keyboard.press("Enter")
    expect(page.locator(".node.focus:focus b")).to_have_text("snap_customers")
    page.go_back()
    expect(page).to_have_url(re.compile("#/lineage$"))


def test_the_drawing_that_follows_a_search_leaves_the_focus_where_it_went(harbor):
    page = harbor("#/lineage")
    page.fill("#search", "dim_products")
    page.keyboard.press("Tab")
    expect(page.locator(".node.focus b")).to_have_text(["dim_products"])
    expect(page.locator("#theme")).to_be_focused()
    page.fill("#search", "snap_customers")
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    expect(page.locator(".node.focus:focus b")).to_have_text("snap_customers")


def test_overdue_tests_do_not_look_like_passes(visit, capture_report):
    page = visit(capture_report(as_of="2027-01-05"), "#/lineage")
    assert node(page, "stg_payments").locator(".status").inner_text() == "5 tests are overdue"
    assert node(page, "fct_orders").locator(".status").inner_text() == "1 test fails"
    assert names(page, ".node.pass") == []


def test_seeds_and_snapshots_are_drawn(harbor):
    assert node(harbor("#/lineage/model.harbor.dim_products"), "products").inner_text().startswith("Seed")
    assert node(harbor("#/lineage/model.harbor.stg_customers"), "snap_customers").inner_text().startswith("Snapshot")


def test_direction_and_depth_choose_the_nodes(harbor):
    page = harbor("#/lineage")
    node(page, "fct_orders").click()
    page.click("#view >> text=Upstream")
    page.click("[aria-label=Depth] >> text=1")
    expect(page.locator(".node")).to_have_count(3)
    assert names(page) == ["fct_orders", "stg_orders", "stg_payments"]
    assert stubs(page) == [
        "fct_orders: 1 output not drawn",
        "stg_orders: 1 input not drawn",
        "stg_payments: 1 input not drawn",
    ]


def test_pointing_at_a_node_highlights_its_paths(harbor):
    page = harbor("#/lineage/model.harbor.fct_orders?direction=up&depth=all")
    node(page, "brz_orders").hover()
    assert names(page, ".node.on-path") == ["brz_orders", "fct_orders", "shop.orders", "stg_orders"]
    assert page.locator("path.on-path").count() == 3


def test_dragging_pans_without_following_a_link_keys_zoom_and_back_returns_there(harbor):
    page = harbor("#/lineage", width=900)
    orders = node(page, "stg_orders")
    width = orders.bounding_box()["width"]
    page.keyboard.press("+")
    assert orders.bounding_box()["width"] == pytest.approx(width * 1.25, abs=1)
    x, y = middle(orders)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 50, y, steps=4)
    page.mouse.up()
    assert middle(orders) == pytest.approx((x - 50, y), abs=1)
    assert page.url.endswith("#/lineage")
    left = orders.bounding_box()
    orders.click()
    expect(page.locator("#view h1")).to_have_text("Lineage of stg_orders")
    page.go_back()
    expect(page.locator("#view h1")).to_have_text("Lineage")
    assert orders.bounding_box() == pytest.approx(left, abs=1)


def test_a_wide_fan_is_folded_unfolds_in_place_and_fits_with_its_names_whole(visit, tmp_path):
    scenario = Scenario(tmp_path)
    hub = scenario.model("hub")
    marts = [scenario.model(f"mart_{number:03}", hub) for number in range(300)]
    long_name = "int_finance__subscription_invoice_lines_joined_to_payments_" + "W" * 60
    scenario.model(long_name, marts[250])
    scenario.night().build(hub).build(marts[250], "error")
    page = visit(scenario.html(), f"#/lineage/{hub}")
    assert {"mart_250", long_name, "293 more"} < set(names(page))
    page.keyboard.press("-")
    page.locator(".node.fold").scroll_into_view_if_needed()
    before = node(page, "hub").bounding_box()
    page.click(".node.fold")
    expect(page.locator(".node.fold b")).to_have_text("268 more")
    assert node(page, "hub").bounding_box() == pytest.approx(before, abs=1)
    for hidden in (243, 218, 193):
        page.focus(".node.fold")
        page.keyboard.press("Enter")
        expect(page.locator(".node.fold b")).to_have_text(f"{hidden} more")
        expect(node(page, "hub")).to_be_in_viewport(ratio=1)
        expect(node(page, "hub")).to_be_focused()
    assert page.locator(".node b").evaluate_all("all => all.every((name) => name.scrollWidth <= name.clientWidth)")
    assert node(page, long_name).evaluate("box => box.scrollHeight <= box.clientHeight")
    page.click("text=Fit")
    frame = page.locator(".viewport").bounding_box()
    boxes = page.locator(".node").evaluate_all("all => all.map((box) => box.getBoundingClientRect().toJSON())")
    assert all(frame["y"] < box["top"] and box["bottom"] < frame["y"] + frame["height"] for box in boxes)
    assert not any(
        a["left"] == b["left"] and a["top"] < b["bottom"] and b["top"] < a["bottom"] for a, b in combinations(boxes, 2)
    )


def test_on_a_phone_it_is_readable_and_follows_the_fingers(harbor):
    page = harbor("#/lineage/model.harbor.fct_orders", width=390, height=500, has_touch=True, is_mobile=True)
    orders = node(page, "fct_orders")
    assert orders.bounding_box()["height"] >= 64
    expect(page.locator(".zoom")).to_be_in_viewport(ratio=1)
    x, y = middle(orders)
    touch(page, (x, y, 0, -100))
    assert page.evaluate("scrollY") > 50
    touch(page, (*middle(orders), -80, 0))
    assert middle(orders)[0] < x - 50
    (x, y), width = middle(orders), orders.bounding_box()["width"]
    touch(page, (x - 40, y, -20, 0), (x + 40, y, 20, 0))
    assert orders.bounding_box()["width"] == pytest.approx(width * 1.5, abs=2)
    assert middle(orders)[0] == pytest.approx(x, abs=2)
    assert page.evaluate("visualViewport.scale") == 1
    orders.tap()
    expect(page.locator("#view h1")).to_have_text("fct_orders")
