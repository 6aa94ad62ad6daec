"""An HTTP proxy on loopback that counts requests, and delays, refuses, cuts or holds them."""
import http.client, socket, threading, time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote

CUT = "cut"  # Half of the body gets through, and then the connection ends.
DROP = "drop"  # The connection ends with no answer.
PATIENCE = 100  # Seconds. It only keeps a failure from hanging.


class Request(NamedTuple):
    method: str
    path: str


def uploads(request):
    """Of a stored file, rather than of a record or a note."""
    return request.method == "PUT" and ".c9r" in request.path


def downloads(request):
    return request.method == "GET" and ".c9r" in request.path


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.upstream = http.client.HTTPConnection("127.0.0.1", self.server.target)
        with suppress(OSError, http.client.HTTPException):  # Clients are killed on purpose.
            super().handle()
        self.upstream.close()

    def log_message(self, *_):
        pass

    def read_body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline().split(b";")[0] or b"0", 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def relay(self):
        body = self.read_body()
        length = int(self.headers.get("Content-Length", len(body)))
        request = Request(self.command, unquote(self.path))
        self.server.requests.append(request)
        time.sleep(self.server.delay)
        verdict = self.server.rule(request)
        if isinstance(verdict, int):
            return self.answer(verdict, [("Content-Length", "0")], b"")
        self.close_connection |= verdict is not None or len(body) < length
        if verdict == DROP:
            return
        if verdict == CUT:
            body = body[: length // 2]
        self.upstream.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
        for name, value in self.headers.items():
            if name.lower() not in ("content-length", "transfer-encoding", "expect"):
                self.upstream.putheader(name, value)
        self.upstream.putheader("Content-Length", length)
        self.upstream.endheaders(body)
        if len(body) < length:
            self.upstream.sock.shutdown(socket.SHUT_WR)
            self.upstream.getresponse().read()  # The server has then done what it does with half.
            return
        reply = self.upstream.getresponse()
        body = reply.read()
        headers = [one for one in reply.getheaders() if one[0].lower() != "transfer-encoding"]
        if reply.getheader("Content-Length") is None:
            headers.append(("Content-Length", str(len(body))))
        self.answer(reply.status, headers, body[: len(body) // 2] if verdict == CUT else body)

    def answer(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = do_OPTIONS = relay
    do_PROPFIND = do_PROPPATCH = do_MKCOL = do_MOVE = do_COPY = relay


class Proxy(ThreadingHTTPServer):
    """Stands before the server at a port of loopback."""

    request_queue_size = 64

    def __init__(self, target, delay=0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target, self.delay = target, delay
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.rule = lambda request: None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @contextmanager
    def ruled(self, rule):
        """The rule may block. It returns a status to answer with, CUT, DROP, or None to relay."""
        before, self.rule = self.rule, rule
        try:
            yield
        finally:
            self.rule = before

    @contextmanager
    def holding(self, wanted, then=CUT):
        """Holds the first such request to the block's end. Yields a call that waits for it."""
        first, came, over, held = threading.Lock(), threading.Event(), threading.Event(), []

        def hold(request):
            if wanted(request) and first.acquire(blocking=False):
                held.append(threading.current_thread())
                came.set()
                over.wait()
                return then

        def arrival():
            assert came.wait(PATIENCE), "The request did not come."

        try:
            with self.ruled(hold):
                yield arrival
        finally:
            over.set()
            for thread in held:
                thread.join()

    @contextmanager
    def pairing(self, wanted):
        """Holds the first such request until a second has come."""
        seen, both = [], threading.Event()

        def pair(request):
            if wanted(request):
                seen.append(request)
                if len(seen) > 1:
                    both.set()
                elif not both.wait(PATIENCE):
                    seen.append(None)

        with self.ruled(pair):
            yield
        assert both.is_set() and None not in seen, "They did not meet."

    @contextmanager
    def counting(self):
        """Yields a list that holds the block's requests once it has ended."""
        start, made = len(self.requests), []
        yield made
        made += self.requests[start:]

    def one_poll(self):
        """Waits for a whole turn of a client that polls, from a listing of the journal to the next."""
        start = len(self.requests)
        for _ in range(PATIENCE * 20):
            seen = self.requests[start:]
            turns = [at for at, one in enumerate(seen) if one.path.endswith("/journal/")]
            if len(turns) >= 4:  # The first may be another kind of round.
                return seen[turns[2] : turns[3]]
            time.sleep(0.05)
        raise AssertionError("Nothing polls.")
