"""A reverse proxy on loopback that rewrites `Host` and adds no forwarding header, like nginx's default."""

import re
import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


@contextmanager
def run_reverse_proxy(upstream_port):
    """Yields its URL."""

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", upstream_port)) as upstream:
                while data := (source := select.select([self.request, upstream], [], [])[0][0]).recv(1 << 16):
                    if source is upstream:
                        self.request.sendall(data)
                    else:
                        upstream.sendall(
                            re.sub(rb"(?im)^host: .*\r", b"Host: 127.0.0.1:%d\r" % upstream_port, data)
                        )

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
