"""Searching a library over HTTP."""

from typing import Annotated

from fastapi import APIRouter, File, Query, UploadFile
from pydantic import BaseModel

from abivirnet.library.finding import LONGEST_QUERY, MOST_HITS, Finder, Found
from abivirnet.server.limits import check_size
from abivirnet.video.in_memory import as_clip

Top = Annotated[int, Query(ge=1, le=MOST_HITS)]


class HitRow(BaseModel):
    video: str
    start: float
    end: float
    caption: str
    score: float


class Hits(BaseModel):
    hits: list[HitRow]


def find_routes(finder: Finder, max_bytes: int) -> APIRouter:
    routes = APIRouter()

    @routes.get("/find")
    def find(query: Annotated[str, Query(max_length=LONGEST_QUERY)], top: Top = 10) -> Hits:
        """The library's moments that fit a sentence, best first. There are none if nothing fits."""
        return _hits(finder.by_sentence(query, top))

    @routes.post("/find")
    def find_alike(video: Annotated[UploadFile, File(description="A picture or a clip")], top: Top = 10) -> Hits:
        """The moments that look like an uploaded picture or clip, which is not kept."""
        check_size(video, max_bytes)
        with as_clip(video.file, "The upload") as clip:
            return _hits(finder.by_example(clip, top))

    return routes


def _hits(found: list[Found]) -> Hits:
    return Hits(hits=[HitRow(**one.hit(one.moment.video.name)._asdict()) for one in found])
