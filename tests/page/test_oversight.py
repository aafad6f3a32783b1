"""What authors and operators do, and what anyone sees when something goes wrong."""

from playwright.sync_api import expect
from screen import act, card, choose, heading, press
from servers import until
from service import asking

SMALL = {"method": "assert", "rule": "work < 10", "reason": "too much"}


def test_the_list_keeps_itself_current_and_filters(service, visit):
    page = visit(service, service.key)
    expect(heading(page, "No verifications yet")).to_be_visible()
    for amount in [1, 2, 3, 30]:
        service.create(f"refund/{amount}", SMALL, work=amount)
    tasks = page.get_by_role("table").get_by_role("link")
    expect(tasks).to_have_text(["refund/30", "refund/3", "refund/2", "refund/1"])
    expect(card(page, "Outcomes")).to_contain_text("75% passed")
    expect(card(page, "Time to verdict")).to_contain_text("median")

    page.get_by_label("Status").select_option("failed")
    expect(tasks).to_have_text(["refund/30"])
    page.reload()
    expect(tasks).to_have_text(["refund/30"])
    page.keyboard.type("/refund/3\n")
    expect(heading(page, "No match")).to_be_visible()
    page.get_by_label("Status").select_option("")
    expect(tasks).to_have_text(["refund/3"])


def test_older_verifications_are_a_click_away(service, visit):
    for number in range(52):
        service.create(f"task-{number}", SMALL, work=1)
    page = visit(service, service.key)
    tasks = page.get_by_role("table").get_by_role("link")
    expect(tasks).to_have_count(50)
    press(page, "Show older")
    expect(tasks).to_have_count(52)


def test_a_dispute_goes_to_a_juror_and_then_to_a_ruling(service, visit):
    author = service.agent("author", role="worker", balance=30)
    juror = service.agent("juror", stake=5)
    service.agent("bob")
    id = service.create("essay", asking("bob"), terms={"dispute": {"window_seconds": 600, "bond": 10}})
    service.answer(id, "bob", False, "too short")

    authors_page = visit(service, author, f"verifications/{id}")
    expect(card(authors_page, "Verdict")).to_contain_text("Failed, but not yet final")
    expect(authors_page.get_by_role("button", name="Give a ruling")).to_have_count(0)
    act(authors_page, "Dispute", Reason="no length was asked for")
    expect(card(authors_page, "Disputes and audits")).to_contain_text("no length was asked for")
    assert service.call("GET", "/agents/author")["balance"] == 20

    page = visit(service, juror)
    expect(card(page, "Dispute")).to_contain_text("no length was asked for")
    expect(page.locator("body")).not_to_contain_text("too short")
    choose(page, "The work is good")
    press(page, "Vote")
    expect(heading(page, "All clear")).to_be_visible()

    page = visit(service, service.key, f"verifications/{id}")
    act(page, "Give a ruling", "The work is good", Reason="the author is right")
    expect(card(authors_page, "Disputes and audits")).to_contain_text(
        "The operator ruled that the work is good"
    )
    expect(card(authors_page, "Disputes and audits")).to_contain_text("1 for the work, 0 against")
    assert service.read(id)["status"] == "passed"

    authors_page.goto(f"{service.url}/#/agents/author")
    expect(card(authors_page, "Ledger").get_by_role("link")).to_have_text(["Bond return", "Bond"])


def test_an_audit_shows_in_the_track_record(service, visit):
    service.agent("bob")
    id = service.create("essay", asking("bob"))
    service.answer(id, "bob", True)
    page = visit(service, service.key, f"verifications/{id}")
    act(page, "Audit", "The work is bad")
    expect(card(page, "Disputes and audits")).to_contain_text("An audit found that the work is bad")
    until(lambda: service.call("GET", "/agents/bob")["track_record"]["audits"])
    page.get_by_role("link", name="Agents").click()
    page.get_by_role("link", name="bob").click()
    expect(card(page, "Track record")).to_contain_text("0 panels and 1 audit")
    expect(card(page, "Track record")).to_contain_text("Passed bad work5")


def test_credits_move_once_even_if_a_reply_is_lost(service, visit):
    service.agent("bob")
    page = visit(service, service.key, "agents/bob")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/credit", lose_the_reply, times=1)
    act(page, "Credit", Credits="100", Reason="welcome")
    expect(page.get_by_role("dialog")).to_contain_text("The server does not answer")
    press(page.get_by_role("dialog"), "Credit")
    act(page, "Stake", Credits="40")
    act(page, "Slash", Credits="5", Reason="careless")
    act(page, "Unstake", Credits="10")
    expect(card(page, "Credits").get_by_role("definition")).to_have_text(["70", "25", "0", "0"])
    expect(card(page, "Ledger").locator("tbody tr")).to_contain_text(
        ["Unstake", "careless", "Stake", "welcome"]
    )


def test_an_author_cancels_and_an_observer_cannot(service, visit):
    author = service.agent("author", role="worker")
    id = service.create("essay", asking("bob"))
    page = visit(service, service.agent("watcher", role="observer"), f"verifications/{id}")
    expect(heading(page, "essay")).to_be_visible()
    expect(page.get_by_role("button", name="Cancel verification")).to_have_count(0)
    act(visit(service, author, f"verifications/{id}"), "Cancel verification")
    assert service.verdict(id)["outcome"] == "cancelled"


def test_a_wrong_or_revoked_key_is_told_so(service, visit):
    key = service.agent("ada")
    page = visit(service)
    page.get_by_label("Your key").fill("not-the-key")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("key")
    page.get_by_label("Your key").fill(key)
    press(page, "Sign in")
    expect(heading(page, "All clear")).to_be_visible()
    assert key not in page.url
    service.call("DELETE", "/agents/ada")
    expect(page.get_by_role("alert")).to_contain_text("Your key no longer works")
    assert page.evaluate("sessionStorage.length") == 0


def test_an_outage_loses_no_reason(server, service, visit):
    id = service.create("essay", asking("ada"))
    page = visit(service, service.agent("ada"))
    choose(page, "Fail")
    page.get_by_label("Reason").fill("a long thought")
    server.kill()
    press(page, "Send")
    expect(page.locator("form").get_by_role("alert")).to_contain_text("The server does not answer")
    page.get_by_role("link", name="Verifications").click()
    expect(heading(page, "This did not load")).to_be_visible()

    server.start()
    expect(page.get_by_role("link", name="essay")).to_be_visible()
    page.go_back()
    choose(page, "Fail")
    press(page, "Send")
    assert service.verdict(id)["reasons"] == [{"subject_id": "ada", "reason": "a long thought"}]
