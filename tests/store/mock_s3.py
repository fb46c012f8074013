"""A small S3 server on loopback, with the faults that a real one cannot be made to show."""

import hashlib
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

URL = "s3://bucket/models"
PREFIX = "models/"


class MockS3(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.objects, self.lock = {}, threading.Lock()
        self.writes = []  # the key and time of each put that was applied
        self.faults = []
        self.ignored = ()  # conditional headers
        self.write_interval = 0  # a sooner put to the same key gets a 429, as on R2
        self.piece_seconds = 0  # the pause after each 64 KiB of a body
        self.answering = threading.Event()
        self.answering.set()
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.server_port}",
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{self.server_port}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing-only",
        }
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def fail_once(self, method, key, status=None, *, applied=False, containing=b"", then=lambda: None):
        """Answers the next such request with this status, or with None hangs up, after calling `then`."""
        self.faults.append((method, key, containing, status, applied, then))

    def take_fault(self, method, key, body):
        with self.lock:
            for fault in self.faults:
                if fault[0] == method and key.endswith(fault[1]) and fault[2] in body:
                    self.faults.remove(fault)
                    return fault[3:]
        return None

    def times_written(self, key):
        return [at for written, at in self.writes if written == key]

    def handle_error(self, request, address):
        """Clients hang up when they give up."""


def etag(content):
    return f'"{hashlib.md5(content).hexdigest()}"'


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        s3, url = self.server, urlsplit(self.path)
        key = unquote(url.path).removeprefix(f"/bucket/{PREFIX}")
        body = b"".join(map(self.rfile.read, self.pieces(int(self.headers.get("Content-Length", 0)))))
        s3.answering.wait()
        status, applied, then = fault = s3.take_fault(self.command, key, body) or (None, True, None)
        reply = b""
        if applied:
            with s3.lock:
                status, reply = self.apply(key, parse_qs(url.query, keep_blank_values=True), body)
        if then:
            then()
            status, reply = fault[0], b""
        if status is None:
            self.close_connection = True
            return
        self.send_response(status)
        self.send_header("Content-Length", len(reply))
        self.send_header("ETag", etag(body or reply))
        self.send_header("Last-Modified", self.date_time_string())
        self.end_headers()
        sent = 0
        for size in self.pieces(len(reply) * (self.command != "HEAD")):
            sent += self.wfile.write(reply[sent : sent + size])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def pieces(self, size):
        for start in range(0, size, 1 << 16):
            time.sleep(self.server.piece_seconds if start else 0)
            yield min(1 << 16, size - start)

    def apply(self, key, query, body):
        objects = self.server.objects
        if "list-type" in query:
            return 200, self.listing(query["prefix"][0], "delimiter" in query)
        if "delete" in query:
            (key,) = re.findall("<Key>(.*?)</Key>", body.decode())
            objects.pop(key.removeprefix(PREFIX), None)
            return 200, f"<DeleteResult><Deleted><Key>{key}</Key></Deleted></DeleteResult>".encode()
        if self.command == "DELETE":
            objects.pop(key, None)
            return 204, b""
        if self.command == "PUT":
            return self.put(key, body), b""
        return (200, objects[key]) if key in objects else (404, b"")

    def put(self, key, body):
        s3 = self.server
        with suppress(IndexError):
            if time.monotonic() - s3.times_written(key)[-1] < s3.write_interval:
                return 429
        match, none_match = (
            None if name in s3.ignored else self.headers.get(name) for name in ("If-Match", "If-None-Match")
        )
        if (none_match and key in s3.objects) or (match and match != etag(s3.objects.get(key, b""))):
            return 412
        s3.objects[key] = body
        s3.writes.append((key, time.monotonic()))
        return 200

    def listing(self, prefix, folders_only):
        keys = sorted(PREFIX + key for key in self.server.objects if (PREFIX + key).startswith(prefix))
        if folders_only:
            folders = {key[: key.index("/", len(prefix)) + 1] for key in keys}
            items = [f"<CommonPrefixes><Prefix>{folder}</Prefix></CommonPrefixes>" for folder in folders]
        else:
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            details = f"<Size>1</Size><LastModified>{now}</LastModified>"
            items = [f"<Contents><Key>{key}</Key>{details}</Contents>" for key in keys]
        return f"<ListBucketResult>{''.join(items)}</ListBucketResult>".encode()

    def log_message(self, *arguments):
        pass
