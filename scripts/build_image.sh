#!/usr/bin/env bash
# Build the Dockerfile with no container engine and no image registry, and run a job in the image as its own user.
# It needs root, Debian's buildah and debootstrap, and about 15 GB of disk. MIRROR names another Debian mirror.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
export BUILDAH_ISOLATION=chroot
buildah() {
    command buildah --root "$work/images" --runroot "$work/run" --storage-driver vfs "$@"
}

# Debian's own Python stands in for the base image, under that image's name.
base=$(awk '$1 == "FROM" { print $2; exit }' Dockerfile)
debootstrap --variant=minbase --include=python3,python3-venv,python-is-python3,ca-certificates \
    bookworm "$work/base" ${MIRROR:+"$MIRROR"} >"$work/debootstrap.log" || { cat "$work/debootstrap.log"; exit 1; }
# pip reaches its index from the image as it does from this host.
cp /etc/ssl/certs/ca-certificates.crt "$work/base/etc/ssl/certs/"
printf '[global]\ncert = /etc/ssl/certs/ca-certificates.crt\n' >"$work/base/etc/pip.conf"
if index=${PIP_INDEX_URL:-$(python3 -m pip config get global.index-url 2>/dev/null)}; then
    echo "index-url = $index" >>"$work/base/etc/pip.conf"
fi
container=$(buildah from scratch)
buildah add --quiet "$container" "$work/base" /
buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
buildah commit --quiet --rm "$container" "docker.io/library/$base"

buildah bud --pull-never --tag foldwise .
buildah images

container=$(buildah from --pull-never foldwise)
buildah run "$container" -- python - <<'END'
import os
import socket
import subprocess
import time

import foldwise
import httpx
from sklearn.datasets import load_wine

assert os.getuid() == 10001
with socket.create_server(("127.0.0.1", 0)) as listener:
    port = listener.getsockname()[1]
with subprocess.Popen(["foldwise", "serve", "--port", str(port), "--workers", "1"]) as service:
    try:
        address = f"http://127.0.0.1:{port}"
        for _ in range(120):
            try:
                httpx.get(f"{address}/readyz").raise_for_status()
                break
            except httpx.HTTPError:
                time.sleep(1)
        candidates = [{"learner": name} for name in ("logistic_regression", "knn", "lightgbm", "xgboost", "catboost")]
        client = foldwise.Client(address)
        wines = load_wine(as_frame=True).frame
        job = client.run(wines, target="target", task="classification", validation={"folds": 3}, candidates=candidates)
        key = {"Authorization": f"Bearer {open('/data/key').read().strip()}"}
        found = httpx.get(f"{address}/v1/jobs/{job.id}/candidates", headers=key).json()["items"]
        assert [each["status"] for each in found] == ["ok"] * len(candidates), found
        httpx.get(f"{address}/v1/jobs/{job.id}/report", headers=key, timeout=120).raise_for_status()
        print(f"The image ran a job as user {os.getuid()}: E_cv {job.result.best.e_cv:.3f}")
    finally:
        service.terminate()
END
