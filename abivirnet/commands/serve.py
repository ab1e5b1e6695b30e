"""`abivirnet serve`: captions, and a library's page, over HTTP."""

import math
import socket
from collections.abc import Sequence
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Unpack

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.options import given
from abivirnet.inference.identity import captioner_identity
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import CaptionerKeywords, VideoCaptioner
from abivirnet.library.database import Library
from abivirnet.video.in_memory import delete_abandoned_copies


def serve(
    model: Models = BUNDLED,
    host: str = "127.0.0.1",
    port: int = 8000,
    max_upload_mb: float = 200,
    max_queue: int = 16,
    allow_host: Sequence[str] = (),
    library: PathLike | None = None,
    **options: Unpack[CaptionerKeywords],
) -> tuple[()]:
    """Runs until it is interrupted."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart"))):
        raise AbivirnetError('Serving needs FastAPI and uvicorn. In the checkout, run: pip install -e ".[serve]"')
    if not (0 < max_upload_mb < math.inf and max_queue >= 0):
        raise AbivirnetError("Give --max-upload-mb a number above 0, and --max-queue one of 0 or more.")
    import uvicorn

    from abivirnet.server.app import Shown, make_app
    from abivirnet.server.hosts import OwnHostsOnly

    with _listening(host, port) as listener:  # first, since the model may take a minute to load
        delete_abandoned_copies()
        opened = _library(library, is_private=ip_address(listener.getsockname()[0]).is_loopback and not allow_host)
        options_given = given(options)
        captioner = VideoCaptioner(model, **options_given)
        shown = None
        if opened:
            siglip_weights = options_given.get("weights", {}).get("siglip")
            shown = Shown(
                opened, captioner_identity(model, options_given, None, False), siglip_weights, is_private=not library
            )
        app = make_app(captioner, round(max_upload_mb * 1e6), max_queue, lambda: server.should_exit, shown)
        app.add_middleware(OwnHostsOnly, listening=host, names=allow_host)
        server: uvicorn.Server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        address = f"[{host}]" if ":" in host else host
        what = f" {opened.folder}" if opened else ""
        log.info(f"Serving{what} on http://{address}:{listener.getsockname()[1]} until you press Ctrl+C.")
        try:
            server.run([listener])
        except KeyboardInterrupt:  # which uvicorn raises again, once it has answered every request
            log.info("Stopped.")
    return ()


def _library(named: PathLike | None, is_private: bool) -> Library | None:
    """The default one has every video that its owner has described, so other machines never get it unasked."""
    if named:
        return Library.open_or_make(named)
    if is_private:
        return Library.default_if_writable()
    log.info("Other machines may reach this server, so it shows no library. To share one, name it with --library.")
    return None


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise AbivirnetError(f"Cannot listen on {host}, port {port} ({error}). Change --host or --port.") from None
