"""Records made up in bulk, for timing the results commands."""

import random
from collections.abc import Iterator

import orjson

NAMES = [f"animal-{number}" for number in range(13)]
STEP = 0.12


def lines(sources: list[str], each: int, stay: int) -> Iterator[bytes]:
    """Two named animals at a time, who change every `stay` records; one is not named now and then."""
    chance = random.Random(0)
    for source in sources:
        for row in range(each):
            if row % stay == 0:
                there = chance.sample(NAMES, 2)
                scores = {
                    name: round(chance.uniform(0.5, 1) if name in there else chance.random() / 3, 6) for name in NAMES
                }
                regions = [
                    {"box": [40 + 300 * at, 60, 240 + 300 * at, 260], "kind": "animal", "score": 0.9, "name": name}
                    for at, name in enumerate(there)
                ]
            record = {
                "source": source,
                "frame": 3 * row,
                "time": round(row * STEP, 6),
                "until": round((row + 1) * STEP, 6),
            }
            record |= {"width": 640, "height": 360, "count": 2, "regions": regions, "scores": scores}
            record |= {"names": there[chance.random() < 0.05 :]} | ({"last": True} if row == each - 1 else {})
            yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
