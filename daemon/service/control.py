"""The control socket: a line of JSON names a method and its parameters, and lines of JSON answer."""

import asyncio
import inspect
import logging
import os
import socket
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import Any

import msgspec

from context_graph.daemon.control.requests import BY_METHOD, Where
from context_graph.daemon.ingest import workspace
from context_graph.daemon.service.daemon import Daemon
from context_graph.daemon.service.intake import STORE_FAULTS
from context_graph.daemon.service.methods import METHODS, WITHOUT_STORE
from context_graph.daemon.service.methods.asking import Asking, RefusalError
from context_graph.daemon.service.moves import follow_move
from context_graph.daemon.store.unopened import remedy_for
from context_graph.shm import VERSION
from context_graph.shm.control import PROTOCOL, address

log = logging.getLogger(__name__)

MAX_REQUEST = 64 << 20
REQUEST_PATIENCE = 30
SETTLE_SECONDS = 2  # An answer waits this long for a backlog, so that it counts the events accepted before it.


class Message(msgspec.Struct):
    protocol: int
    method: str
    params: dict[str, Any] = {}


async def answers(daemon: Daemon, method: str, params: dict[str, Any]) -> AsyncGenerator[Any, None]:
    if method not in METHODS:
        raise RefusalError(f"The daemon ({VERSION}) does not know `{method}`. If you upgraded, run `cgctl restart`.")
    if method not in WITHOUT_STORE:
        while daemon.core.busy:
            await asyncio.sleep(0.05)
        if daemon.core.fault:
            raise RefusalError(f"The store cannot be used: {daemon.core.fault}. {remedy_for(daemon.core.fault)}")
    fields = msgspec.structs.fields(BY_METHOD[method])
    if missing := [field.name for field in fields if field.required and field.name not in params]:
        raise RefusalError(f"`{method}` needs {', '.join(missing)}.")
    try:
        request = msgspec.convert(params, BY_METHOD[method])
    except msgspec.ValidationError as error:
        raise RefusalError(f"A parameter of `{method}` is wrong: {error}.") from error
    if request.confined and not request.for_models:
        raise RefusalError(f"`{method}` is only for the user.")
    if request.folder and daemon.core.usable:
        follow_move(daemon.core, workspace.locate(request.folder).repository)
    own = request.__struct_fields__[len(Where.__struct_fields__) :]
    result = METHODS[method](Asking(daemon, request), **{name: getattr(request, name) for name in own})
    if inspect.isasyncgen(result):
        async with aclosing(result):
            async for item in result:
                yield item
    else:
        yield await result if inspect.isawaitable(result) else result


class ControlServer:
    def __init__(self, daemon: Daemon, wake: Callable[[], None]) -> None:
        self._daemon, self._wake = daemon, wake
        self._server: asyncio.Server | None = None

    async def start(self) -> None:
        self.close()
        listener = socket.socket(socket.AF_UNIX)
        with address(self._daemon.core.home) as name:
            listener.bind(name)
        os.chmod(self._daemon.core.home.socket, 0o600)
        self._server = await asyncio.start_unix_server(self._serve, sock=listener)

    def close(self) -> None:
        if self._server:
            self._server.close()
        with suppress(FileNotFoundError):
            os.unlink(self._daemon.core.home.socket)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, TimeoutError, ValueError, asyncio.CancelledError):
            try:
                await self._answer(await asyncio.wait_for(_read_request(reader), REQUEST_PATIENCE), writer)
            except RefusalError as refusal:
                await _send(writer, {"error": str(refusal)})
        writer.close()

    async def _answer(self, line: bytes, writer: asyncio.StreamWriter) -> None:
        daemon, core = self._daemon, self._daemon.core
        try:
            message = msgspec.json.decode(line, type=Message)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise RefusalError(f"The request is malformed: {error}.") from error
        if message.protocol > PROTOCOL:
            raise RefusalError(f"The daemon ({VERSION}) is older than this command. Run `cgctl restart`.")
        with daemon.guarded():
            core.refresh_config()
        self._wake()
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_SECONDS):
                await daemon.settled.wait()
        try:
            async with aclosing(answers(daemon, message.method, message.params)) as results:
                async for result in results:
                    await _send(writer, {"result": result})
        except (RefusalError, ConnectionError):
            raise
        except STORE_FAULTS as error:
            with daemon.guarded():
                raise
            raise RefusalError(f"The store cannot be used: {error}. {remedy_for(error)}") from error
        except Exception as error:
            log.exception("`%s` failed.", message.method)
            raise RefusalError(f"`{message.method}` failed in the daemon. `cgctl logs` has the details.") from error
        finally:
            if core.usable:
                with daemon.guarded():
                    core.tidy()
            self._wake()


async def _read_request(reader: asyncio.StreamReader) -> bytes:
    """A line that is too long is still read to its end, or the asker would be cut off before it hears why."""
    line, size = bytearray(), 0
    while chunk := await reader.read(1 << 20):
        if (size := size + len(chunk)) <= MAX_REQUEST:
            line += chunk
        if b"\n" in chunk:
            break
    if size > MAX_REQUEST:
        raise RefusalError(f"The request is over the limit of {MAX_REQUEST >> 20} MB.")
    return bytes(line.partition(b"\n")[0])


async def _send(writer: asyncio.StreamWriter, message: dict[str, Any]) -> None:
    writer.write(msgspec.json.encode(message) + b"\n")
    await writer.drain()
