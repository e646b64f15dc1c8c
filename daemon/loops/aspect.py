"""Loops found by decorating two functions: one that looks for trouble, and one that adjusts to it.

The cycle id travels from the first to the second in a context variable, so concurrent threads and tasks each close
their own loop. The decorators never change what a function returns or raises.
"""

import contextlib
import contextvars
import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

from .cycle import LoopError
from .detector import DefaultLoopDetector

_P = ParamSpec("_P")
_R = TypeVar("_R")
_TOKENS_KEPT = 32
_LONGEST_TEXT = 200


class _Token(NamedTuple):
    cycle_id: str
    detector: DefaultLoopDetector | None  # None: set by hand, for whichever detector comes to use it.
    pattern: str = ""


class _Carrier:
    """The loops that await an adaptation. Only a scope's carrier is changed in place, and so seen by its children."""

    def __init__(self, tokens: tuple[_Token, ...], *, shared: bool) -> None:
        self.tokens = tokens
        self.shared = shared


_carrier: contextvars.ContextVar[_Carrier | None] = contextvars.ContextVar("consciousness_cycles", default=None)


def _tokens() -> tuple[_Token, ...]:
    carrier = _carrier.get()
    return carrier.tokens if carrier else ()


def _set_tokens(*tokens: _Token) -> None:
    carrier = _carrier.get()
    if carrier and carrier.shared:
        carrier.tokens = tokens[-_TOKENS_KEPT:]
    else:
        _carrier.set(_Carrier(tokens[-_TOKENS_KEPT:], shared=False))


class ConsciousnessContext:
    """The cycle id of the current thread or task."""

    @staticmethod
    def get_cycle_id() -> str | None:
        tokens = _tokens()
        return tokens[-1].cycle_id if tokens else None

    @staticmethod
    def set_cycle_id(cycle_id: str) -> None:
        _set_tokens(_Token(cycle_id, None))

    @staticmethod
    def clear_cycle_id() -> None:
        _set_tokens()

    @staticmethod
    @contextlib.contextmanager
    def scope() -> Iterator[None]:
        """Within this block, an observation made in a child task or a bound thread reaches the parent too."""
        previous = _carrier.set(_Carrier(_tokens(), shared=True))
        try:
            yield
        finally:
            _carrier.reset(previous)

    @staticmethod
    def bind(function: Callable[_P, _R]) -> Callable[_P, _R]:
        """Carry the present context to a thread or an executor, which would otherwise start without it."""
        context = contextvars.copy_context()

        @functools.wraps(function)
        def bound(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            return context.copy().run(function, *args, **kwargs)

        return bound


_OnResult = Callable[[object], None]


class ConsciousnessLoopAspect:
    def __init__(self, detector: DefaultLoopDetector) -> None:
        self.detector = detector

    def track_observation(self, function: Callable[_P, _R]) -> Callable[_P, _R]:
        """A true result is the pattern of a new loop. None, or any other false result, is a heartbeat."""
        return _around(function, self._observing)

    def track_adaptation(self, function: Callable[_P, _R]) -> Callable[_P, _R]:
        """The call is the decision, and returning closes the loop. If it raises, the loop stalls after DECIDE."""
        return _around(function, self._adapting)

    @contextlib.contextmanager
    def _observing(self, name: str) -> Iterator[_OnResult]:
        detector = self.detector
        started = detector.now()

        def on_result(result: object) -> None:
            others = [token for token in _tokens() if token.detector not in (detector, None)]
            pattern = _describe(result)
            if pattern is None:
                detector.heartbeat()
                _set_tokens(*others)
                return
            cycle_id = detector.begin_observation(name, started)
            with contextlib.suppress(LoopError):  # Under a flood of loops, this one may be gone already.
                detector.record_recognition(cycle_id, pattern)
            _set_tokens(*others, _Token(cycle_id, detector, pattern))

        yield on_result

    @contextlib.contextmanager
    def _adapting(self, name: str) -> Iterator[_OnResult]:
        token = self._decide(name)

        def on_result(result: object) -> None:
            if token:
                with contextlib.suppress(LoopError):
                    self.detector.complete_adaptation(token.cycle_id, _describe(result) or name)

        try:
            yield on_result
        finally:
            if token:
                _set_tokens(*(other for other in _tokens() if other is not token))

    def _decide(self, name: str) -> _Token | None:
        for token in reversed(_tokens()):
            if token.detector in (self.detector, None):
                # A copy of this context may have answered the loop already.
                with contextlib.suppress(LoopError):
                    rationale = f"in response to {token.pattern or 'the observation'}"
                    self.detector.record_decision(token.cycle_id, name, rationale)
                    return token
        return None


def _describe(result: object) -> str | None:
    """A true result as short text."""
    try:
        return str(result)[:_LONGEST_TEXT] if result else None
    except Exception:  # Some values, such as arrays, have no truth value.
        return type(result).__name__


def _around(function: Callable[_P, _R], advice: Callable[[str], AbstractContextManager[_OnResult]]) -> Callable[_P, _R]:
    name = getattr(function, "__name__", type(function).__name__)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"cannot track {name}: a generator returns before it has done its work")

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        with advice(name) as on_result:
            result = function(*args, **kwargs)
            on_result(result)
            return result

    @functools.wraps(function)
    async def call_async(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        with advice(name) as on_result:
            result = await cast(Any, function(*args, **kwargs))
            on_result(result)
            return result

    return cast(Callable[_P, _R], call_async) if inspect.iscoroutinefunction(function) else call
