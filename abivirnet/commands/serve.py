"""`abivirnet serve`: captions over HTTP."""

import math
import socket
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Unpack

from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.options import given
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import CaptionerKeywords, VideoCaptioner
from abivirnet.video.in_memory import delete_abandoned_copies


def serve(
    model: Models = BUNDLED,
    host: str = "127.0.0.1",
    port: int = 8000,
    max_upload_mb: float = 200,
    max_queue: int = 16,
    allow_host: Sequence[str] = (),
    **options: Unpack[CaptionerKeywords],
) -> tuple[()]:
    """Runs until it is interrupted."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart"))):
        raise AbivirnetError('Serving needs FastAPI and uvicorn. In the checkout, run: pip install -e ".[serve]"')
    if not (0 < max_upload_mb < math.inf and max_queue >= 0):
        raise AbivirnetError("Give --max-upload-mb a number above 0, and --max-queue one of 0 or more.")
    import uvicorn

    from abivirnet.server.app import make_app
    from abivirnet.server.hosts import OwnHostsOnly

    with _listening(host, port) as listener:  # first, since the model may take a minute to load
        delete_abandoned_copies()
        captioner = VideoCaptioner(model, **given(options))
        app = make_app(captioner, round(max_upload_mb * 1e6), max_queue, lambda: server.should_exit)
        app.add_middleware(OwnHostsOnly, listening=host, names=allow_host)
        server: uvicorn.Server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        address = f"[{host}]" if ":" in host else host
        log.info(
            f"Serving on http://{address}:{listener.getsockname()[1]}, where you can drop a video. Ctrl+C stops it."
        )
        try:
            server.run([listener])
        except KeyboardInterrupt:  # which uvicorn raises again, once it has answered every request
            log.info("Stopped.")
    return ()


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise AbivirnetError(f"Cannot listen on {host}, port {port} ({error}). Change --host or --port.") from None
