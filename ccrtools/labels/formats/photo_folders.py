"""A folder that holds a folder of stills for each name."""

from pathlib import Path

from ccrtools.errors import SetupError
from ccrtools.labels.listing import Annotations, Asked
from ccrtools.labels.tags import Interval
from ccrtools.media.sources import is_still, sources_in


def read_folders(root: Path, asked: Asked) -> Annotations:
    found = Annotations(root, "", asked, has_tags=True)
    for source in filter(is_still, sources_in(str(root))):
        parts = Path(source).relative_to(root).parts
        if len(parts) == 1:
            raise SetupError(f"{source}: not in a folder named after an individual. Move it into one.")
        found.source("/".join(parts), Path(source)).intervals += map(Interval, found.names_in(parts[0]))
    return found
