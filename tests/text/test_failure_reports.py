import pytest

from terra_mem.text.failure_reports import find_reported_failure


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("The API pod is in CrashLoopBackOff", "a crash"),
        ("Worker crashes on start", "a crash"),
        ("panic: runtime error: index out of range", "a crash"),
        ("The importer got OOMKilled at 2 GB", "an out-of-memory kill"),
        ("OOM in the nightly job", "an out-of-memory kill"),
        ("Gradle runs out of memory", "an out-of-memory kill"),
        ("NullPointerException in the checkout service", "an exception"),
        ("Traceback (most recent call last):", "an exception"),
        ("The parser throws an exception on empty files", "an exception"),
        ("Connection to redis timed out", "a timeout"),
        ("Database connection timeout", "a timeout"),
        ("Deploy timeout after 30s", "a timeout"),
        ("Port conflict between the two dev servers", "a conflict"),
        ("Merge conflict in package-lock.json", "a conflict"),
        ("Address already in use on 8080", "a conflict"),
        ("npm install failed with ERESOLVE", "a failed command"),
        ("make exits with code 2", "a failed command"),
        ("Redis is not reachable, connection refused", "a failed command"),
        ("The server does not respond and crashes", "a crash"),
        ("The container got killed at 2 GB", "a crash"),
        ("Got an exception from the payment gateway", "an exception"),
        ("Checkout times out after 30s under load", "a timeout"),
        ("Port 5432 conflict", "a conflict"),
        ("Could not connect to postgres", "a failed command"),
        ("The service won't start", "a failed command"),
        ("Build error in CI", "a failed command"),
        ("EACCES on a global install", "a failed command"),
        ("Notes\nbash: jq: command not found", "a failed command"),
    ],
)
def test_a_fault_is_recognised(text, kind):
    assert find_reported_failure(text)[0] == kind


@pytest.mark.parametrize(
    "text",
    [
        "The request timeout is 30 seconds",
        "Gateway timeout is set to 60 s",
        "Timeout settings live in config/http.toml",
        "Sessions time out after 15 minutes",
        "Error logs are in /var/log/shop",
        "Crash reports go to Sentry",
        "Exception tracking is done by Sentry",
        "The database fails over to the replica in eu-west-1",
        "Failed jobs are kept for seven days",
        "Each worker has 4 GB of memory",
        "The build has not failed since the cache was added",
        "Crash dumps are stored in /var/crash",
        "Failed payments go to the dead-letter queue",
        "Our errors extend AppError",
        "30s request timeout",
        "The worker does not start automatically",
        "Redis runs on port 6380",
        "Merge conflicts are resolved by the author",
    ],
)
def test_a_steady_state_is_not(text):
    assert find_reported_failure(text) is None
