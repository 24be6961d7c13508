import shutil

import pytest

# Without these, Chromium itself calls home.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """A function that opens a report offline. An error or a request on the page fails the test."""
    context, faults, file = browser.new_context(offline=True), [], tmp_path / "report.html"
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("console", lambda message: faults.append(message.text))
    context.on(
        "request", lambda request: request.url == file.as_uri() or faults.append(request.url)
    )

    def visit(report, *, width=1280, in_notebook=False):
        if in_notebook:
            file.write_text(f"<meta charset='utf-8'>{report._repr_html_()}", encoding="utf-8")
        else:
            report.write_html(file)
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(file.as_uri())
        return page.frame_locator("iframe") if in_notebook else page

    yield visit
    context.close()
    assert not faults
