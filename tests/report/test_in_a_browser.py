"""The reports, in headless Chromium."""

import pytest

PHONE, DESKTOP, A4 = 340, 1200, 700
OVERFLOW = """() => {
    const width = document.documentElement.clientWidth;
    const isOutside = each => each.getBoundingClientRect().right > width + 1;
    return [...document.querySelectorAll("main *:not(.scroll *, svg *)")]
        .filter(isOutside).map(each => each.tagName)
        .concat(document.documentElement.scrollWidth > width ? ["page"] : []);
}"""
SMALLEST_PLOT_TEXT = """() => Math.min(99, ...[...document.querySelectorAll("svg text")]
    .map(text => parseFloat(getComputedStyle(text).fontSize)
        * text.ownerSVGElement.getScreenCTM().a))"""


@pytest.fixture(scope="module")
def tab(browser):
    # The page's own policy would hide a fault of escaping, so it is set aside. No request may pass.
    context = browser.new_context(bypass_csp=True, offline=True)
    yield context.new_page()
    context.close()


def test_nothing_is_fetched_or_run_and_names_are_shown_as_text(tab, report, hostile_text):
    requests = []

    def record(request):
        requests.append(request.url)

    tab.on("request", record)
    tab.goto(report.as_uri())
    tab.remove_listener("request", record)
    assert requests == [report.as_uri()]
    assert tab.evaluate("window.ran") is None
    assert tab.locator("script, img, iframe, a, b").count() == 0
    assert (hostile_text in tab.text_content("main")) == (report.stem != "plan")


def test_it_fits_a_phone_a_desktop_and_paper(tab, report):
    tab.goto(report.as_uri())
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width in (PHONE, DESKTOP):
        tab.emulate_media(media="screen")
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(OVERFLOW) == []
        assert tab.evaluate(SMALLEST_PLOT_TEXT) >= 9
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": A4, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") == A4


def test_every_plot_is_drawn_and_described(tab, report):
    tab.goto(report.as_uri())
    plots = tab.locator("svg").all()
    assert plots
    for plot in plots:
        assert len(plot.get_attribute("aria-label")) > 30
        assert plot.bounding_box()["height"] > 60
    ids = tab.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
    assert len(ids) == len(set(ids))
