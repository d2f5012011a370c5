"""The lab's one entry point: a typed request goes in, and its typed response comes out.

Nothing here knows a transport. `glassnet.lab.http` calls it from a web server, and the site calls
it from a web worker.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any

import msgspec
import numpy as np

from glassnet.errors import InputError
from glassnet.lab.errors import LabError, format_problem
from glassnet.lab.lru_store import LruStore
from glassnet.lab.messages import (
    ActionResult,
    ApplyAction,
    ErrorResponse,
    ListViews,
    OpenedRun,
    OpenRun,
    Request,
    RunRequest,
    ViewLink,
    ViewList,
)
from glassnet.lab.session import Session

MAX_SESSIONS = 24


@dataclass(frozen=True)
class View:
    """One page of the lab, whose files are in `static/<name>/`.

    Parameters
    ----------
    name : str
        The name in `OpenRun.view`.
    title : str
        The text of the page's navigation link.
    create_session : callable
        Builds a session from a URL query string.
    handlers : mapping of type to callable
        For each of the view's own request types, a function from a request to its response.
    """

    name: str
    title: str
    create_session: Callable[[str], Session]
    handlers: Mapping[type[Request[Any]], Callable[..., object]] = field(default_factory=dict)


class Lab:
    """The views and their open runs. Requests may come from several threads.

    Parameters
    ----------
    views : sequence of View
        The pages, in navigation order.
    command : str, default="glassnet lab"
        The command that a page tells the user to run if the lab has stopped.
    """

    def __init__(self, views: Sequence[View], command: str = "glassnet lab") -> None:
        self.views = {view.name: view for view in views}
        self._sessions: LruStore[Session] = LruStore(MAX_SESSIONS)
        view_list = ViewList([ViewLink(view.name, view.title) for view in views], command)
        self._handlers: dict[type[Request[Any]], Callable[..., Any]] = {
            ListViews: lambda _: view_list,
            OpenRun: self._open_run,
            ApplyAction: self._apply_action,
        }
        for view in views:
            self._handlers |= view.handlers
        self.max_request_bytes = max(kind.max_bytes for kind in self._handlers)
        self._decoder = msgspec.json.Decoder(reduce(or_, self._handlers))
        self._encoder = msgspec.json.Encoder(enc_hook=lambda array: array.tolist())

    def dispatch[Response](self, request: Request[Response]) -> Response:
        """Return the response to `request`, or raise InputError."""
        handler: Callable[..., Response] = self._handlers[type(request)]
        with np.errstate(all="ignore"):  # the pages display a diverging run
            if not isinstance(request, RunRequest):
                return handler(request)
            session = self._get_session(request.run_id)
            with session.lock:
                return handler(request, session)

    def dispatch_json(self, body: bytes | str) -> bytes:
        """`dispatch` with JSON in and out. Bad input gets an `ErrorResponse`."""
        try:
            response = self.dispatch(self._decode_request(body))
        except InputError as error:
            code = error.code if isinstance(error, LabError) else "invalid-input"
            response = ErrorResponse(format_problem(error), code)
        return self._encoder.encode(response)

    def _decode_request(self, body: bytes | str) -> Request[Any]:
        try:
            request: Request[Any] = self._decoder.decode(body)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise LabError(f"the request is malformed: {error}", "malformed-request") from None
        if len(body) > request.max_bytes:
            message = f"the request exceeds the limit of {request.max_bytes:,} bytes"
            raise LabError(message, "malformed-request")
        return request

    def _get_session(self, run_id: str) -> Session:
        session = self._sessions.get(run_id)
        if session is None:
            raise LabError("this run is no longer open", "run-not-open")
        return session

    def _open_run(self, request: OpenRun) -> OpenedRun:
        if request.view not in self.views:
            raise InputError(f"view must be one of {', '.join(self.views)}")
        session = self.views[request.view].create_session(request.query)
        session.seek_to_url_position(self._sessions.get_values())
        opened = OpenedRun(session.get_metadata(), session.get_state())
        self._sessions.put(request.run_id, session)
        return opened

    def _apply_action(self, request: ApplyAction) -> ActionResult:
        session = self._get_session(request.run_id)
        with session.lock:
            return session.apply_action(request.action)
