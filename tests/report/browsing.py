"""Reading and working a page in the browser."""

from runner.report.assembly import Report
from runner.report.figures.rendering import images_of
from tests.report.report_files import page_of

CSS = "css selector"


def written_page(results, folder, sections=()):
    """Write index.html with only the figures of these sections, and return its path."""
    report = Report(results)
    images = [
        (f, images_of(f.drawing, f.fills_page)) for f in report.figures if f.section in sections
    ]
    (folder / "index.html").write_bytes(page_of(report, images))
    return folder / "index.html"


def set_width(page, width):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)


def each(page, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map(it => {expression})"
    return page.execute_script(script, selector)


def texts(page, selector):
    return each(page, selector, "it.textContent")


def click(page, selector):
    page.execute_script("arguments[0].click()", page.find_element(CSS, selector))


def unfold(page):
    each(page, ".fold", "it.open = true")


def pick(page, **labels):
    unfold(page)
    for name, label in labels.items():
        options = page.find_elements(CSS, f"#{name} option")
        next(
            option for option in options if option.get_attribute("value").startswith(label)
        ).click()


def copied(page, button):
    page.execute_script("navigator.clipboard.writeText = async text => { window.copied = text }")
    click(page, button)
    return page.execute_script("return window.copied")
