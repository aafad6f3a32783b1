"""Plans and answers that several tests use."""

PASS = {"verification_result": {"pass": True}}
FAIL = {"verification_result": {"pass": False, "reason": "it is wrong"}}


def plan(method, **stage):
    return {"stages": [{"method": method, **stage}]}


def asking(*subjects, **stage):
    return plan("direct", subjects=subjects, **stage)
