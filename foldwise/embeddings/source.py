"""The pretrained sentence encoder's files. Only the operator says where they come from, by `FOLDWISE_TEXT_ENCODER`:

hub         `HUB_MODEL` from the Hugging Face Hub, kept in that client's own cache. This is the default
off         no encoder
a folder    one that holds `FILES`
"""

import hashlib
import json
import os
from concurrent.futures import Future
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock, Thread
from time import monotonic

from foldwise.schemas.base import Value

HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
# A commit never changes, so a job repeats on any day, and a host that has the files never asks the hub again.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = CONFIG, TOKENIZER, NETWORK = "config.json", "tokenizer.json", "onnx/model.onnx"
_MODULES = ("filelock", "huggingface_hub", "onnxruntime", "tokenizers")
_ANSWER_SECONDS, _RETRY_SECONDS = 3, 300

MOST_TOKENS = 128
"""The encoder reads no more of a text."""
_CHARACTERS_A_TOKEN = 4.5
_TOKENS_A_CALL, _SECONDS_A_WEIGHT = 16, 1.5e-11


class NoEncoder(Exception):
    """The encoder cannot be used here. The message is a clause that says why, and names no path."""


class Encoder(Value):
    """What a plan records of the encoder, so that every worker uses the same one."""

    name: str
    digest: str
    """The SHA-256 of its files."""
    width: int
    """The length of its vectors."""
    layers: int

    def seconds(self, characters: float) -> float:
        """Roughly the time for one text of this length, on any machine. A layer has 12 × width² weights."""
        tokens = min(MOST_TOKENS, 2 + characters / _CHARACTERS_A_TOKEN) + _TOKENS_A_CALL
        return tokens * self.layers * 12 * self.width**2 * _SECONDS_A_WEIGHT


_HUB_ENCODER = Encoder(name=HUB_MODEL, digest="", width=384, layers=6)


def expected_encoder() -> Encoder:
    """The encoder's size, which is known without the network. Raises `NoEncoder`."""
    return _HUB_ENCODER if (folder := _chosen_folder()) is None else _described(folder)


def find_encoder(wait: float | None = None) -> tuple[Encoder, Path]:
    """The encoder and the folder of its files. Raises `NoEncoder`, also if a download outlasts `wait` seconds."""
    if (folder := _chosen_folder()) is not None:
        return _described(folder), folder
    try:
        folder = _DOWNLOAD.started().result(wait)
    except TimeoutError:
        raise NoEncoder(f"{HUB_MODEL} is still being downloaded") from None
    return _described(folder).model_copy(update={"name": HUB_MODEL}), folder


def is_enabled() -> bool:
    return _setting() != "off" and all(map(find_spec, _MODULES))


def _setting() -> str:
    return os.environ.get("FOLDWISE_TEXT_ENCODER") or "hub"


def require_enabled() -> None:
    if _setting() == "off":
        raise NoEncoder("`FOLDWISE_TEXT_ENCODER` turns the sentence encoder off")
    if not is_enabled():
        raise NoEncoder('the sentence encoder needs an extra, which `pip install "foldwise[embeddings]"` installs')


def _chosen_folder() -> Path | None:
    require_enabled()
    return None if _setting() == "hub" else Path(_setting()).expanduser()


def _described(folder: Path) -> Encoder:
    try:
        return _read(folder, tuple((folder / name).stat().st_mtime_ns for name in FILES))
    except (OSError, ValueError, KeyError, TypeError):
        raise NoEncoder(f"the encoder's folder must hold a BERT model's {', '.join(FILES)}") from None


@lru_cache(maxsize=2)
def _read(folder: Path, written: tuple[int, ...]) -> Encoder:
    config, digest = json.loads((folder / CONFIG).read_bytes()), hashlib.sha256()
    if json.loads((folder / TOKENIZER).read_bytes())["model"]["type"] != "WordPiece":
        raise NoEncoder("the encoder's tokenizer is not of the kind WordPiece")
    for name in FILES:
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    sizes = {"width": config["hidden_size"], "layers": config["num_hidden_layers"]}
    return Encoder(name="a local encoder", digest=digest.hexdigest(), **sizes)


class _Download:
    """This process's download, which goes on after a job has stopped waiting. A failure stands for some minutes."""

    def __init__(self) -> None:
        self._lock, self._began = Lock(), 0.0
        self._future: Future[Path] | None = None

    def started(self) -> Future[Path]:
        with self._lock:
            if self._future is None or (self._future.done() and self._is_outdated(self._future)):
                self._future, self._began = Future(), monotonic()
                Thread(target=_download, args=(self._future,), daemon=True).start()
            return self._future

    def _is_outdated(self, ended: Future[Path]) -> bool:
        if ended.exception():
            return monotonic() - self._began > _RETRY_SECONDS
        return not (ended.result() / NETWORK).exists()


def _download(future: Future[Path]) -> None:
    # Unless this is set before the import, the client tells the hub more than which files it wants.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        import huggingface_hub as hub

        if not all(isinstance(hub.try_to_load_from_cache(HUB_MODEL, each, revision=_REVISION), str) for each in FILES):
            # A download would try again and again, for half a minute.
            hub.get_hf_file_metadata(hub.hf_hub_url(HUB_MODEL, CONFIG, revision=_REVISION), timeout=_ANSWER_SECONDS)
        paths = [hub.hf_hub_download(HUB_MODEL, name, revision=_REVISION) for name in FILES]
        future.set_result(Path(paths[0]).parent)
    except Exception as error:  # The network, the hub and the disk each have errors of their own.
        future.set_exception(NoEncoder(f"{HUB_MODEL} could not be downloaded ({type(error).__name__})"))


_DOWNLOAD = _Download()
