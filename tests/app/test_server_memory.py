import platform
import subprocess
import sys

import pytest

ALLOCATING_THREADS = """
import ctypes
import threading

from fastapi import FastAPI
from foldwise.app.server import Server

Server(FastAPI())
together = threading.Barrier(8)
threads = [threading.Thread(target=lambda: (bytearray(10_000), together.wait())) for _ in range(8)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the heaps are glibc's")
def test_the_servers_threads_share_one_heap():
    done = subprocess.run([sys.executable, "-c", ALLOCATING_THREADS], capture_output=True, text=True, check=True)
    assert done.stderr.count("Arena ") == 1
