"""Results in COCO's JSON, with numeric ids: written for other tools, and read back. Run the demo first."""

import json
from pathlib import Path

import abivirnet

lines = Path("cache/demo/captions.jsonl").read_text().splitlines()
clips = [json.loads(line) for line in lines]
references = {
    "images": [{"id": number, "file_name": f"{clip['video']}.mp4"} for number, clip in enumerate(clips)],
    "annotations": [
        {"id": 10 * number + place, "image_id": number, "caption": caption}
        for number, clip in enumerate(clips)
        for place, caption in enumerate(clip["captions"])
    ],
}
Path("references.json").write_text(json.dumps(references))
Path("test.txt").write_text("\n".join(clip["video"] for clip in clips if clip["split"] == "test"))

settings = abivirnet.load_settings(
    PRESET="demo",
    VIDEOS="cache/demo/videos",
    CAPTIONS="references.json",
    SPLIT_LISTS={"test": "test.txt"},
    STORE_PATH="runs/coco",
)
abivirnet.evaluate(settings, model="runs/demo")  # writes [{"image_id": 352, "caption": "..."}, ...]
print(abivirnet.score("runs/coco/test_captions.json", "references.json", subset=True))
