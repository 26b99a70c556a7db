"""Keystone's WSGI application, fitted to SQLite and to uwsgi's HTTP router."""
import contextlib
import fcntl
import os
import traceback

from keystone.common import sql
from keystone.server import wsgi


class WriterQueue:
    """SQLite answers "database is locked" when write transactions overlap, so workers queue for a file lock."""

    def __init__(self, open_session):
        self.open_session = open_session
        self.path = os.path.join(os.environ["OS_KEYSTONE_CONFIG_DIR"], "writers.lock")
        self.inside = False

    @contextlib.contextmanager
    def __call__(self):
        outer = self.inside
        with open(self.path, "a") as lock:
            if not outer:
                fcntl.flock(lock, fcntl.LOCK_EX)
            self.inside = True
            try:
                with self.open_session() as session:
                    yield session
            finally:
                self.inside = outer


sql.session_for_write = WriterQueue(sql.session_for_write)
service = wsgi.initialize_public_application()


def application(environ, start_response):
    def respond(status, headers, exc_info=None):
        # The router closes the connection after a reply of no stated length.
        if status[:3] == "204" and "content-length" not in (name.lower() for name, _ in headers):
            headers = [*headers, ("Content-Length", "0")]
        return start_response(status, headers, exc_info)

    try:
        return service(environ, respond)
    except Exception:
        # Apache answers 500 here. uwsgi would hang up.
        traceback.print_exc()
        start_response("500 Internal Server Error", [("Content-Length", "0")])
        return []
