"""`make run`: start `foldwise serve` with the given options, run the example job on it, and keep serving."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

FOLDWISE = str(Path(sys.executable).with_name("foldwise"))


def run(options: list[str], started: list[subprocess.Popen[str]]) -> int:
    """Return only if the service or the example fails."""
    # A line for each request would bury the leaderboard.
    environment = {"FOLDWISE_LOG_LEVEL": "warning", **os.environ}
    server = subprocess.Popen([FOLDWISE, "serve", *options], stdout=subprocess.PIPE, text=True, env=environment)
    started.append(server)
    # Only the server's own word says that the port is ours, and not another program's.
    assert server.stdout is not None
    if not (address := re.search(r"(http://\S+)/docs", server.stdout.readline())):
        print("The service did not start. For another port: make run PORT=8001", file=sys.stderr)
        return server.wait() or 1
    started.append(subprocess.Popen([FOLDWISE, "example", "--url", address[1]], text=True))
    if failed := started[-1].wait():
        return failed
    print(f"\nFoldwise is serving at {address[1]}/ until you press Ctrl-C.", flush=True)
    return server.wait()


def main() -> int:
    started: list[subprocess.Popen[str]] = []
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    for stop in stops:
        signal.signal(stop, lambda *_: sys.exit(0))
    try:
        return run(sys.argv[1:], started)
    finally:
        for stop in stops:
            signal.signal(stop, lambda *_: None)
        for process in reversed(started):
            process.terminate()
            process.wait()


if __name__ == "__main__":
    sys.exit(main())
