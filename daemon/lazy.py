"""Regular expressions that take no time and little memory until a text needs them."""

import re
from collections.abc import Callable
from typing import Any, AnyStr, cast


class _Uncompiled:
    def __init__(self, source: Callable[[], AnyStr], flags: int) -> None:
        self._source: Callable[[], Any] = source
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        """The compiled pattern's method is kept, so only its first use comes here."""
        method = getattr(re.compile(self._source(), self._flags), name)
        setattr(self, name, method)
        return method


def lazy(source: AnyStr | Callable[[], AnyStr], flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Uncompiled(source if callable(source) else lambda: source, flags))
