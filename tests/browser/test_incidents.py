from playwright.sync_api import expect


def test_open_failures_come_first_and_the_tiles_follow_the_search(harbor):
    page = harbor("#/incidents")
    rows, tiles = page.locator("tr[data-row]"), page.locator(".tiles b")
    assert rows.locator(".status").all_inner_texts()[:4] == ["Fail", "Fail", "Could not run", "Warn"]
    # The first has been open for 22 hours of the 30 days.
    assert rows.locator(".track i").first.bounding_box()["width"] > 40
    expect(tiles).to_have_text(["9", "18", "24 h", "3 days"])

    # Of these, one is a test that could not run, one a failed build and one a stopped job.
    page.click(".chip:has-text('Error')")
    expect(tiles).to_have_text(["1", "2", "15 h", "24 h"])
    page.click(".tiles >> text=Open")
    expect(rows.locator(".status")).to_have_text(["Could not run"])
    page.click(".tiles >> text=Closed")
    expect(page.locator("#search")).to_have_value("status:error is:closed")
    expect(rows.locator(".status")).to_have_text(["Stopped", "Build failed"])

    page.set_viewport_size({"width": 390, "height": 900})
    expect(rows.last.get_by_text("13 Dec, 02:00").locator("visible=true")).to_have_count(1)


def test_an_incidents_address_holds_when_its_start_leaves_the_window(harbor, visit, capture_report):
    address = harbor("#/incidents").get_attribute("#view a.title:has-text('refunds')", "href")
    assert "since 28 Dec" in visit(capture_report(days_back=4), address).inner_text(".result")
