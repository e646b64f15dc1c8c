"""Calls whose text is not kept at all: those that touch a file of secrets, and commands that exist to print one."""

from context_graph.daemon.events.event import Call, Failure
from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.files import holds_secrets
from context_graph.daemon.secrets.text import MARK
from context_graph.daemon.text.terms import Terms, terms_of

_PRINTS_ONE = lazy(
    r"(?:^|[;&|\n] ?|sudo )(?:(?:printenv|env|export -p)(?= *+(?:$|[;|\n]|&&))|gh auth token|op (?:read"
    r"|item get)|pass show|bw get"
    r"|(?:printenv |echo \"?\$\{?)\w{0,40}(?:PASS(?:WORD)?|SECRET|TOKEN|KEY)\b|vault (?:kv get|read)|sops (?:-d"
    r"|--decrypt)"
    r"|kubectl [^\n;|]{0,80}(?:get secrets? [^\n;|]{0,120}-o|config view --raw|create token)|security find-\w+-password"
    r"|aws [^\n;|]{0,80}(?:get-secret-value|--with-decryption|get-login-password|configure get|create-access-key)"
    r"|gcloud (?:auth [\w -]{0,30}print-|secrets versions access)|az (?:keyvault secret show|account get-access-token)"
    r"|openssl rand|pwgen|wg genkey|doppler secrets|heroku (?:config(?::get)?(?: |$)|auth:token)|git credential fill)"
)
_ABOUT_THE_FILE = lazy(r"No such file|Permission denied|does not exist|has not been read|command not found")


def shows_secrets(call: Call) -> bool:
    return any(map(holds_secrets, call.reads if call.command else call.reads + call.writes)) or _prints_one(call)


def withhold(call: Call) -> None:
    """Keep what was done and how it went. The digests still tell one such call from another."""
    call.result_terms, call.faults = Terms(), []
    if not call.command:
        call.input_terms = terms_of(call.summary)
    failure = call.failure
    # A program that ran beside the file, such as a test, has its own failure.
    if failure and not _ABOUT_THE_FILE.search(failure.line) and (not call.runs or _prints_one(call)):
        call.failure = Failure(failure.signature, MARK)
    call.excerpt = call.excerpt and MARK


def _prints_one(call: Call) -> bool:
    return bool(_PRINTS_ONE.search(call.command))
