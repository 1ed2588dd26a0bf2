"""Both kinds of page, in a browser with no network, on a desktop and on a phone."""

import shutil
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from benchopt.results import save_results
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from benchmark_utils.adapter.names import as_typed, harmless
from benchmark_utils.errors import BadInput
from benchmark_utils.report.drawings import plots_of
from benchmark_utils.report.site import write_site
from tests.helpers import BENCHMARK
from tests.made_up import AWKWARD, OLD_FILE, everything, kernel, weights

WIDTHS = pytest.mark.parametrize("width", [1280, 390])
# Text that sticks out of the window, or out of its own cell.
CUT_OFF = """() => [...document.querySelectorAll('td, th, h2, h3, dd, figcaption, img, select')].filter(item =>
    item.checkVisibility() && (item.getBoundingClientRect().right > innerWidth
    || (item.tagName != 'SELECT' && item.scrollWidth > item.clientWidth + 1))).map(item => item.outerHTML)"""


@given(st.text('<>"&＜＞＂＆\u2060a'))
def test_names_lose_their_markup_and_stay_distinct(name):
    assert not set(harmless(name)) & set('<>"&')
    assert as_typed(harmless(name)) == name


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    return write_site(BENCHMARK, [save_results(everything(), folder / "my run #1.parquet")], folder / "html")


@pytest.fixture(scope="module")
def old_site(tmp_path_factory):
    return write_site(BENCHMARK, [OLD_FILE], tmp_path_factory.mktemp("old"))


@pytest.fixture(scope="module")
def sweep_site(tmp_path_factory):
    """Even the best of these weights explains nothing."""
    df, folder = weights(kernel(2, 5, 6), "test_score", {0.5: -3, 2.0: 0.0001}), tmp_path_factory.mktemp("sweep")
    return write_site(BENCHMARK, [save_results(df, folder / "sweep.parquet")], folder / "html")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if it then asks the network for anything, or if a script fails."""
    page, faults = browser.new_page(offline=True), []
    page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))

    def open_at(path, width=1280):
        page.set_viewport_size({"width": width, "height": 844})
        page.goto(path.as_uri())
        return page

    yield open_at
    page.close()
    assert not faults


def assert_is_whole(page):
    page.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert min(page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")) > 0
    links = page.eval_on_selector_all(
        "a[href]:not([href^=http])", "links => links.map(link => [decodeURIComponent(link.pathname), link.hash])"
    )
    assert all(Path(file).is_file() for file, _ in links)
    assert all(page.locator(anchor).count() == 1 for _, anchor in links if anchor)


@WIDTHS
def test_the_summary_is_whole_and_answers_on_its_first_screen(site, visit, width):
    page = visit(site, width)
    answers = page.locator("table").first
    assert answers.locator("tbody tr").count() == 4 and sum(map(answers.bounding_box().get, ("y", "height"))) < 844
    assert all(word in answers.inner_text() for word in ("Ptychography, 24×24 star", "PAMO", "10×", "tied", "clear"))
    assert_is_whole(page)


def test_the_summary_explains_itself_and_keeps_text_as_text(site, visit):
    page = visit(site)
    assert page.locator("script, b").count() == 0
    text = page.inner_text("body")
    for line in (
        AWKWARD,
        "a beam that",
        "FISTA with restarts.",
        "How much the kernel wiggles.",
        "ignored by RAAR",
    ):
        assert line in text
    assert "0123456789ab, with edits" in text and "3.11.0" in text and "A CPU" in text
    headings = page.locator("section").first.locator("h3").all_inner_texts()
    assert headings[:3] == ["The recovered amplitude", "The recovered phase, in radians", "The probe"]


@WIDTHS
def test_a_file_of_the_first_release_opens_whole_and_claims_no_more_than_it_holds(old_site, visit, width):
    page = visit(old_site, width)
    assert_is_whole(page)
    assert page.locator("section").count() == 4
    text = page.inner_text("body")
    for line in ("Rates of convergence", "ignored by RAF", "Recovery rate", "Learnt kernels", "not recorded"):
        assert line in text
    assert "stopped earlier" not in text and "clear" not in page.locator("table").first.inner_text()


@WIDTHS
def test_every_interactive_plot_is_drawn(site, old_site, visit, width):
    drawn = set()
    for index in (site, old_site):
        page = visit(index, width)
        page.click("text=Interactive plots")
        shown = page.locator(".scatterlayer .trace, .hm image, #content td, #content img")
        for tab in page.locator("#views button").all():
            tab.click()
            shown.first.wait_for(state="attached")
        for kind in plots_of(BENCHMARK):
            page.select_option("select[name=plot]", kind)
            if page.inner_text("#heading"):
                shown.first.wait_for(state="attached")
                drawn.add(kind)
            else:
                assert page.inner_text("#note") == plots_of(BENCHMARK)[kind].when_empty
            assert page.evaluate(CUT_OFF) == [], kind
    assert drawn >= set(BENCHMARK.get_plot_config()["plots"]) - {"digit_strip", "residuals"}


@WIDTHS
def test_the_interactive_page_sorts_numbers_and_keeps_text_as_text(site, visit, width):
    page = visit(next(site.parent.glob("interactive-*")), width)
    assert AWKWARD in page.locator(".legendtext").all_text_contents()
    page.click("#views >> text=Leaderboard")
    times = page.locator("td[data-column='to 1e-4'] span")
    page.click("th >> text=to 1e-4")
    assert times.all_inner_texts() == ["9 ms", "9.1 ms", "80 ms", "1.2 s"]
    page.click("th >> text=to 1e-4")
    assert times.all_inner_texts() == ["1.2 s", "80 ms", "9.1 ms", "9 ms"]
    assert page.locator("b").count() == 0


def test_a_kernel_that_explains_nothing_says_so_on_the_first_screen(site, visit):
    (warning,) = visit(site).locator("body > .warning").all()
    assert "(reg=0.1). This kernel explains next to nothing: 0% of" in warning.inner_text()
    assert warning.bounding_box()["y"] < 700


@WIDTHS
def test_a_sweep_of_reg_opens_on_its_best_fit_and_folds_the_races(sweep_site, visit, width):
    page = visit(sweep_site, width)
    assert page.locator("h2").first.inner_text() == "The best fit: reg=2, held-out score 0%"
    found, scores = page.locator("img:visible").all()
    assert "reg-2-kernels" in found.get_attribute("src") and "validation" in scores.get_attribute("src")
    assert scores.bounding_box()["y"] < 844 and "explains next to nothing" in page.inner_text(".opening")
    solution = unquote(page.locator("a:visible", has_text="NumPy").get_attribute("href"))
    np.testing.assert_array_equal(np.load(sweep_site.parent / solution), kernel(2, 5, 6) / 2)
    assert page.locator("table:visible").count() == 0
    assert_is_whole(page)
    linked = page.eval_on_selector_all("a[href^=summary]", "links => links.map(link => link.href.split('/').pop())")
    assert set(linked) == {file.name for file in sweep_site.parent.glob("summary/*/*") if file.suffix != ".png"}


@WIDTHS
def test_the_interactive_page_of_a_sweep_opens_on_its_best_fit(sweep_site, visit, width):
    page = visit(next(sweep_site.parent.glob("interactive-*")), width)
    page.locator(".colorbar").wait_for()
    assert page.input_value("select[name=problem]") == "signals[reg=2.0]" and page.locator(".hm image").count() == 2
    assert all(text in page.inner_text("body") for text in ("The best fit: reg=2", "next to nothing", "lag (samples)"))
    page.click("#views >> text=Time")
    assert page.input_value("select[name=problem]") == "signals[reg=2.0]"


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(BadInput, match="did not write"):
        write_site(BENCHMARK, [OLD_FILE], tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"
