"""Plotly ignores what it does not know, so a misspelt attribute would otherwise go unnoticed."""

import pytest
from support import harbor as ids

# Plotly changes the objects that it is given, so each figure is checked before it is drawn.
CHECK_EACH_FIGURE = """() => {
  const { react, validate, PlotSchema } = Plotly;
  // These codes are for a valid attribute that has no effect, and for a trace without points.
  const harmless = ["unused", "invisible"];
  const fits = (attribute, value) => attribute?.valType === typeof value || attribute?.values?.includes(value);
  window.problemsOf = ({ data, layout, config }) => [
    ...(validate(data, layout) ?? []).filter(({ code }) => !harmless.includes(code)).map((problem) => problem.msg),
    ...Object.entries(config)
      .filter(([key, value]) => !fits(PlotSchema.get().config[key], value))
      .map(([key]) => `config.${key}`),
  ];
  window.checked = [];
  Plotly.react = (element, figure) => {
    checked.push({ figure: structuredClone(figure), problems: problemsOf(structuredClone(figure)) });
    return react(element, figure);
  };
}"""


@pytest.mark.slow
def test_every_kind_of_figure_fits_plotlys_schema(harbor):
    page = harbor(height=3000)
    page.hover("#plain-trend")
    page.wait_for_selector("#trend .scatterlayer")
    page.evaluate(CHECK_EACH_FIGURE)
    # Switching the theme draws the trend again.
    page.click("#theme")
    page.wait_for_function("() => checked.length > 0")
    for fragment in (f"#/test/{ids.ADDRESS_ANOMALY}", "#/table/model.harbor.fct_orders"):
        before = page.evaluate("checked.length")
        page.evaluate("(fragment) => { location.hash = fragment }", fragment)
        page.wait_for_function("(before) => checked.length >= before + 2", arg=before)
    checked = page.evaluate("checked")
    assert [problem for each in checked for problem in each["problems"]] == []
    layouts = [each["figure"]["layout"] for each in checked]
    assert {shape["type"] for layout in layouts for shape in layout.get("shapes", [])} == {"rect", "line"}
    assert any(layout.get("annotations") for layout in layouts)
    assert any(trace.get("fill") for each in checked for trace in each["figure"]["data"])

    # The check itself must find misspellings.
    figure = checked[0]["figure"]
    figure["data"][0]["line"]["colour"] = "red"
    figure["layout"]["shapes"][0]["layer"] = "under"
    figure["config"]["showSendToClouds"] = False
    assert len(page.evaluate("(figure) => problemsOf(figure)", figure)) == 3
