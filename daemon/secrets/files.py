"""Files that exist to hold secrets. Neither what is written to one is kept, nor a line that is found in it."""

import re
from collections.abc import Iterator

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.cues import Finder
from context_graph.daemon.secrets.text import Span, Text, word_set
from context_graph.daemon.secrets.values import looks_made_up

_DATA = r"(?:\.(?:json|ya?ml|toml|ini|txt|xml|csv|cfg|conf|properties|enc|tfrc\.json))?"
_FILE = lazy(
    r"(?:^|/)(?:\.env(?:rc|[._-][\w.-]+)?|[\w.-]+\.env|\.dev\.vars|[._]netrc|\.(?:pgpass|npmrc|pypirc|htpasswd"
    r"|s3cfg|boto)"
    r"|\.git-credentials|\.my(?:login)?\.cnf|\.vault[-_](?:token|pass\w*(?:\.txt)?)|\.dockercfg|pgpass\.conf"
    r"|[\w.-]+[._-]passwd|userlist\.txt"
    r"|kubeconfig(?:\.ya?ml)?"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*|[\w.-]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|tfvars"
    r"|tfstate|secrets?)"
    rf"|(?:[\w.-]*[._-])?(?:secrets|credentials|passwords?|secret"
    rf"|service[-_]?account(?:[-_]?key)?)(?:\.(?:local|dev|prod\w*))?{_DATA}(?<=[\w])"
    r"|client_secret[\w.-]*\.json|\.?(?:api[-_]?key|token)\.txt|\.token"
    r"|\.kube/config|\.docker/config\.json|gh/hosts\.yml|\.codex/auth\.json|etc/g?shadow|run/secrets/.+|\.secrets/.+)$",
    re.IGNORECASE,
)
_TEMPLATE = lazy(
    r"[._-](?:example|sample|template|tmpl|dist|schema|pub)\b|\.(?:[jt]s|d\.ts|py|go|rs|md)$|^process\.env$"
)
_ONLY_ABOUT_THEM = lazy(r"(?:^|/)(?:templates/secrets?\.ya?ml|pam\.d/[\w-]++)$")  # A Helm chart's, and PAM's settings.
_FOLDER = lazy(r"(?:^|/)(?:secrets?|credentials|passwords?|service[-_]?account)$", re.IGNORECASE)
_CUES = word_set(
    "env envrc netrc pgpass npmrc pypirc htpasswd credentials secret secrets password tfvars pem token cnf vars"
)
_PATH_START = lazy(r"[\w./~${}-]*+")  # Matched on the reversed text.
_PATH_END = lazy(r"[\w./-]{0,80}+")
_WRITTEN = lazy(r"(?:[\s\"']>>? ?|\btee (?:-a )?|\bsed -i[^\n]* )[\"']?\Z")
_FOUND = lazy(r"(?:[:-]\d{1,6}[:-]|:(?=\w++=))([^\r\n]++)")
_DOCUMENT = lazy(r"<<-? ?[\"']?(\w{1,40}+)[\"']?[^\n;]{0,200}+(?:\n|; )")
_PRINTED = lazy(
    r"\b(?:echo|printf|sed)(?: -\w++| ''| '%s(?:\\n)?')*+ ((?:'[^']*+'|\"[^\"]*+\"|[^\n\"'|;&>])+?) *+(?:>>? ?"
    r"|\|[^|]*+)?[\"']?\Z"
)
_VALUE = lazy(r"(?:[^=:]*+[=:](?![=\s]*+$))?[ \t]*+[\"']?([^\s\"']{7,400}+)[\"',]*+\s*+(?:#.*)?$")
_ADDRESS = lazy(r"[\w.-]+\.[\w-]+(?::\d+)?$|[\w.+-]+@[\w.-]+\.[a-z]+$|[a-z]+(?:[-_][a-z]+)*[-_]?\d{0,2}$")


def holds_secrets(path: str) -> bool:
    path = path[-200:]
    if not _FILE.search(path) or _TEMPLATE.search(path.rpartition("/")[2]) or _ONLY_ABOUT_THEM.search(path):
        return False
    # A bare `secrets` is as often a package of the project. Under a hidden folder, as in ~/.aws, it is not.
    return not _FOLDER.search(path) or "/." in f"/{path.removeprefix('./')}" or "run/secrets/" in path


def values_in(content: str) -> Iterator[str]:
    """What such a file holds, short of its hosts, regions and other settings, which also stand elsewhere."""
    for line in content.splitlines():
        if (match := _VALUE.match(line[:500])) and looks_made_up(value := match[1]) and not _ADDRESS.match(value):
            yield value


def _find(text: Text) -> Iterator[Span]:
    raw, done = text.raw, 0
    for at in text.places(*_CUES & text.cues):
        if at < done or not (rest := _PATH_END.match(raw, at)):
            continue
        done = end = rest.end()
        first = text.line_start(at, 400)
        lead = raw[first:at]
        if not (">" in lead or "tee " in lead or "sed -i" in lead or _FOUND.match(raw, end, end + 80)):
            continue
        start = at - len(_PATH_START.findall(lead[:-100:-1])[0])
        if start == first and (found := _FOUND.match(raw, end)) and holds_secrets(raw[start:end]):
            yield found.span(1)
            done = found.end()
        elif _WRITTEN.search(raw, first, start) and holds_secrets(raw[start:end]):
            if document := _DOCUMENT.search(raw, first, text.line_end(end, 200) + 1):
                close = re.compile(rf"(?:\n|; )\s*+{document[1]}\b").search(raw, document.end() - 1)
                done = max(end, close.start() if close else len(raw))
                if document.end() < done:
                    yield document.end(), done
            elif printed := _PRINTED.search(raw, max(0, start - 400), start):
                yield printed.span(1)


FINDERS = (Finder(_find, _CUES),)
