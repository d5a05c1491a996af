"""LDSPERF_PROGRAM names the program under test."""

import json
import multiprocessing
import os
import pickle
import random
import socket
import subprocess
import sys
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import ldsperf

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return json.loads((EXAMPLES / f"{name}.json").read_text())


def ways(stride):
    accesses = [{"opcode": "ds_read_b32", "addresses": range(0, 64 * stride, stride)}]
    return ldsperf.analyze(arch="gfx942", model="hardware", accesses=accesses)["results"][0]["ways"]


class Routes(unittest.TestCase):
    def test_every_route_gives_what_the_command_does(self):
        for name in ("analyze", "simulate", "optimize", "waitcount", "schedule"):
            command = [os.environ["LDSPERF_PROGRAM"], name, "--format=json", EXAMPLES / f"{name}.json"]
            self.assertEqual(json.loads(subprocess.check_output(command)), getattr(ldsperf, name)(**example(name)))

    def test_a_kernel_from_finding_to_fix(self):
        assembly = (EXAMPLES / "kernel.s").read_text()
        self.assertEqual(1, ldsperf.audit(assembly=assembly)["kernels"][0]["summary"]["errors"])
        fixed = ldsperf.fix(assembly=assembly)["assembly"]
        self.assertEqual(0, ldsperf.audit(assembly=fixed)["kernels"][0]["summary"]["errors"])

    def test_variants(self):
        self.assertEqual("spread", ldsperf.compare(**example("compare"))["variants"][0]["name"])

    def test_a_graph_as_text_and_as_a_structure(self):
        first = ldsperf.deduplicate((EXAMPLES / "deduplicate.yaml").read_text())
        self.assertTrue(first["removed_operations"])
        self.assertFalse(ldsperf.deduplicate(first["graph"])["removed_operations"])

    def test_refusals(self):
        with self.assertRaises(ldsperf.RequestError) as caught:
            ldsperf.audit(assembly="v_nop\n.rept", arch="gfx942")
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((422, "/assembly", 2), (error.status, error.faults[0].pointer, error.faults[0].line))
        self.assertRegex(str(error), "^/assembly: line 2: ")
        with self.assertRaisesRegex(ldsperf.RequestError, "/binary"):
            ldsperf.audit(binary=b"\x7fELF")
        with self.assertRaisesRegex(TypeError, "must be a str"):
            ldsperf.audit(assembly=b"v_nop")


class Batches(unittest.TestCase):
    def request(self, **more):
        draw = random.Random(1)
        accesses = [
            {"opcode": "ds_read_b32", "address": f"{4 * draw.randrange(40)}*lane", "operation": draw.randrange(7)}
            for _ in range(2500)
        ]
        accesses[2400]["opcode"] = "ds_reed"
        return {"arch": "gfx942", "accesses": accesses, **more}

    def test_they_join_as_one_request_would(self):
        joined = ldsperf.analyze(**self.request(on_error="item"))
        with mock.patch("ldsperf.batches.BATCH", 10_000):
            self.assertEqual(ldsperf.analyze(**self.request(on_error="item")), joined)

    def test_a_fault_points_into_the_whole_list(self):
        with self.assertRaisesRegex(ldsperf.RequestError, "^/accesses/2400/opcode"):
            ldsperf.analyze(**self.request())


class Scripted(BaseHTTPRequestHandler):
    """Gives the server's replies in turn, and notes the port that each request came from."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.ports.append(self.client_address[1])
        status, headers, body = self.server.replies.pop(0)
        if status is None:
            self.close_connection = True
            return
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


OK = (200, {}, b'{"version": "mock"}')
PROBLEM = {"Content-Type": "application/problem+json"}
BUSY = (429, {**PROBLEM, "Retry-After": "7"}, b'{"detail": "busy"}')


class Retries(unittest.TestCase):
    def serve(self, *replies):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Scripted)
        server.replies, server.ports = list(replies), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        patch = mock.patch("ldsperf.transport.time.sleep")
        self.sleep = patch.start()
        self.addCleanup(patch.stop)
        client = ldsperf.Client(f"http://127.0.0.1:{server.server_port}", attempts=3)
        self.addCleanup(client.close)
        return server, client

    def test_one_connection_is_kept_and_retry_after_is_obeyed(self):
        server, client = self.serve(OK, BUSY, OK)
        self.assertEqual(["mock", "mock"], [client.targets()["version"] for _ in range(2)])
        self.assertEqual(1, len(set(server.ports)))
        self.assertTrue(7 <= self.sleep.call_args.args[0] <= 10.5)

    def test_a_lost_connection_and_a_proxys_failure_are_retried(self):
        _, client = self.serve((None, {}, b""), (502, {}, b"<html>"), OK)
        self.assertEqual("mock", client.targets()["version"])

    def test_what_is_not_worth_repeating(self):
        for replies, words in [
            ([BUSY] * 3, "3 times.*429: busy"),
            ([(503, PROBLEM, b'{"detail": "out of time"}')], "out of time"),
            ([(200, {}, b"<html>")], "not ldsperf's"),
            ([(404, {}, b"")], "404"),
        ]:
            server, client = self.serve(*replies, OK)
            self.assertRaisesRegex(ldsperf.UnavailableError, words, client.targets)
            self.assertEqual([OK], server.replies)


def await_closed(url):
    for _ in range(600):
        try:
            socket.create_connection(("127.0.0.1", urlsplit(url).port)).close()
        except OSError:
            return True
        time.sleep(0.1)
    return False


class Program(unittest.TestCase):
    def test_threads_and_forks_share_a_client(self):
        strides, want = [4, 8, 16, 128] * 25, [1, 2, 4, 32] * 25
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(want, list(pool.map(ways, strides)))
        with multiprocessing.get_context("fork").Pool(3) as pool:
            self.assertEqual(want, pool.map(ways, strides, chunksize=1))
        self.assertEqual(1, ways(4))

    def test_it_does_not_outlive_python(self):
        script = "import ldsperf, os; ldsperf.targets(); print(ldsperf._shared._program.url, flush=True); os.abort()"
        url = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip()
        self.assertTrue(url and await_closed(url))

    def test_a_closed_client_stops_it_and_can_start_again(self):
        with ldsperf.Client() as client:
            client.targets()
            url = client._program.url
            client.close()
            self.assertTrue(await_closed(url))
            self.assertIn("limits", client.targets())

    def test_one_that_cannot_run(self):
        self.assertRaisesRegex(ldsperf.UnavailableError, "cannot be run", ldsperf.Client(program="/absent").targets)
        self.assertRaisesRegex(ldsperf.UnavailableError, "ended before", ldsperf.Client(program="false").targets)
