"""Work is shown as it was written, and only ever as text."""

import json

from playwright.sync_api import expect
from screen import card, choose, heading, press
from service import asking

MARKUP = '</script><img src=x onerror="alert(1)"><script>alert(2)</script><a href="javascript:alert(3)">a</a>'


def create_with(service, work):
    plan = json.dumps({"stages": [asking("ada")]})
    return service.call("POST", "/verifications", f'{{"plan": {plan}, "work": {work}}}')


def test_numbers_and_keys_are_shown_as_written(open_service, visit):
    work = (
        '{"id":107505301260286111,"price":10.10,"2":1E2,"1":"7","__proto__":{"work":[]},'
        '"say":"a \\"work\\": {\\\\"}'
    )
    create_with(open_service, work)
    shown = card(visit(open_service, "ada"), "Work")
    expect(shown.get_by_role("term")).to_have_text(["id", "price", "2", "1", "__proto__", "work", "say"])
    expect(shown.get_by_role("definition")).to_have_text(
        ["107505301260286111", "10.10", "1E2", '"7"', "work[]", "[]", 'a "work": {\\']
    )
    press(shown, "JSON")
    assert "".join(shown.locator("pre").inner_text().split()) == work.replace(" ", "")


def test_markup_stays_text_on_every_screen(open_service, visit):
    name = "<img src=x onerror=alert(4)>"
    open_service.agent(name, groups=[MARKUP])
    work = {MARKUP: [MARKUP], "constructor": {"onclick": "alert(5)"}}
    id = open_service.create(MARKUP, asking(name), work=work, input=MARKUP, criteria=MARKUP, task_type=MARKUP)
    page = visit(open_service, name)

    def is_text_in(place):
        expect(place).to_contain_text(MARKUP)
        expect(page.locator("#app").locator("img, script, a:not([href^='#/'])")).to_have_count(0)

    for title in ["Input", "Work", "Criteria"]:
        is_text_in(card(page, title))
    choose(page, "Fail")
    page.get_by_label("Reason").fill(MARKUP)
    press(page, "Send")
    expect(heading(page, "All clear")).to_be_visible()
    for section in ["verifications", "agents"]:
        page.goto(f"{open_service.url}/#/{section}")
        expect(heading(page, section.title())).to_be_visible()
        is_text_in(page.get_by_role("table"))
    page.goto(f"{open_service.url}/#/verifications/{id}")
    is_text_in(card(page, "Verdict"))


def test_the_browser_enforces_the_policy(open_service, browser):
    page = browser.new_page()
    policy = page.goto(open_service.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    attempt = "() => { try { document.body.innerHTML = '<b>a</b>' } catch (error) { return error.message } }"
    assert "TrustedHTML" in page.evaluate(attempt)
    page.close()


def test_invisible_characters_are_spelled_out(open_service, visit):
    create_with(open_service, json.dumps("pay \u202e001\u202c now\U000e0041"))
    expect(card(visit(open_service, "ada"), "Work")).to_contain_text("pay U+202E001U+202C nowU+E0041")


def test_code_keeps_its_lines_and_large_work_is_whole(open_service, visit):
    code = "@@ -1 +1 @@\n-    limit = 5\n+    limit = 50\n"
    open_service.create("big", asking("ada"), input=code, work=list(range(100_000)), criteria=None)
    page = visit(open_service, "ada")
    assert card(page, "Input").locator("pre").text_content() == code
    assert json.loads(card(page, "Work").locator("pre").text_content()) == list(range(100_000))
    expect(card(page, "Criteria")).to_contain_text("null")
