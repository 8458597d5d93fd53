"""silent-store.py DIRECTORY WORK: serves DIRECTORY as every bucket, read-only and unsigned, on loopback.

It writes its port to WORK/port. While WORK/silent exists it answers nothing, and notes in WORK/waiting each
request that it holds, and in WORK/abandoned each whose client has hung up.
"""

import contextlib
import select
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

ROOT, WORK = map(Path, sys.argv[1:])


def listing(prefix):
    entries = "".join(
        f"<CommonPrefixes><Prefix>{key}/</Prefix></CommonPrefixes>"
        if path.is_dir()
        else f"<Contents><Key>{key}</Key><Size>{path.stat().st_size}</Size>"
        "<LastModified>2024-01-01T00:00:00.000Z</LastModified></Contents>"
        for path in sorted((ROOT / prefix).glob("*"))
        for key in [path.relative_to(ROOT)]
    )
    return f"<ListBucketResult><IsTruncated>false</IsTruncated>{entries}</ListBucketResult>".encode()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def note(self, name):
        with (WORK / name).open("a") as notes:
            print(self.path, file=notes)

    def answer(self):
        url = urlsplit(self.path)
        if "list-type" in url.query:
            return 200, {}, listing(parse_qs(url.query).get("prefix", [""])[0])
        path = ROOT / unquote(url.path).split("/", 2)[2]
        if not path.is_file():
            return 404, {}, b"<Error><Code>NoSuchKey</Code></Error>"
        content = path.read_bytes()
        if "Range" not in self.headers:
            return 200, {}, content
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        span = range(len(content))[slice(int(first), int(last) + 1) if first else slice(-int(last), None)]
        header = {"Content-Range": f"bytes {span[0]}-{span[-1]}/{len(content)}"}
        return 206, header, content[span.start : span.stop]

    def do_GET(self):
        if (WORK / "silent").exists():
            self.note("waiting")
        while (WORK / "silent").exists():
            if select.select([self.connection], [], [], 0.1)[0]:
                self.note("abandoned")
                return
        status, headers, content = self.answer()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        with contextlib.suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(content)


ThreadingHTTPServer.request_queue_size = 256
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
(WORK / "port").write_text(str(server.server_port))
server.serve_forever()
