"""English words without their endings, so that a request and a rule can be compared."""

import re


def stem(word: str) -> str:
    stem = re.sub(r"(?<=\w\w)(?:ing|ed|es|e|(?<!s)s)$", "", re.sub(r"ie[sd]$", "y", word))
    return re.sub(r"([ntpg])\1$", r"\1", stem)
