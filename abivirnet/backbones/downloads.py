"""Finds published weights: downloaded once, checked, and kept in the user's cache."""

import logging
import shutil
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from abivirnet.base.files import atomic_write
from abivirnet.base.messages import AbivirnetError, log


@dataclass(frozen=True)
class Published:
    """A weights file at its publisher. `member` names it inside a tar archive."""

    url: str
    checksum: str | None = None
    member: str | None = None

    @property
    def file_name(self) -> str:
        return self.member or self.url.rpartition("/")[2]


def weights_folder() -> Path:
    import pooch  # here, since it is slow to load and captioning seldom needs it

    return Path(pooch.create(pooch.os_cache("abivirnet"), "", env="ABIVIRNET_WEIGHTS").abspath)


def fetch(source: Published, check: Callable[[Path], object]) -> Path:
    """The cached file, downloaded first if need be. A download is kept only if `check` raises nothing on it."""
    target = weights_folder() / source.file_name
    if target.exists():
        return target
    import pooch

    log.info(f"Downloading {source.url}")
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with atomic_write(target) as scratch:
            downloader = pooch.HTTPDownloader(progressbar=True, timeout=30)
            pooch.retrieve(source.url, source.checksum, scratch.name, scratch.parent, downloader=downloader)
            if source.member:
                _replace_with_member(scratch, source.member)
            check(scratch)
    except (OSError, EOFError, ValueError, tarfile.TarError, AbivirnetError) as error:
        reason = first_cause(error) if isinstance(error, OSError) else error
        unpack = f", unpack {source.member}" if source.member else ""
        raise AbivirnetError(
            f"Could not download the weights ({reason}). Get {source.url}{unpack} and save it as {target}, "
            "or give its path in BACKBONE_WEIGHTS (--weights for `abivirnet caption`)."
        ) from None
    return target


def hub_file(repository: str, name: str, fix: str, revision: str | None = None) -> Path:
    """From the Hugging Face cache, without asking the Hub, or else downloaded."""
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(repository, name, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    log.info(f"Downloading {name} of {repository}. This happens once.")
    try:
        return Path(huggingface_hub.hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        raise AbivirnetError(f"Could not download {name} of {repository} ({first_cause(error)}). {fix}") from None


def first_cause(error: BaseException) -> str:
    """Clients wrap a refused connection, a bad certificate and a full disk in errors that all read alike."""
    while (earlier := error.__cause__ or error.__context__) and str(earlier):
        error = earlier
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def _replace_with_member(path: Path, member: str) -> None:
    """Copies out one file's bytes, so that no path in the archive is ever written to."""
    with atomic_write(path) as unpacked, tarfile.open(path) as archive, unpacked.open("wb") as output:
        entry = next((entry for entry in archive if entry.isfile() and Path(entry.name).name == member), None)
        content = archive.extractfile(entry) if entry else None
        if content is None:
            raise ValueError(f"the archive holds no {member}")
        shutil.copyfileobj(content, output)
