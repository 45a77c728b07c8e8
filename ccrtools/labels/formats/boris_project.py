"""A BORIS project. Its events do not say START or STOP: the ethogram says which behaviours are states."""

from typing import Any

from msgspec import Struct, field

from ccrtools.labels.document import Document
from ccrtools.labels.formats.boris import (
    Event,
    Observation,
    add_observation,
    add_picture,
    check_tagged,
    if_known,
    paired,
)
from ccrtools.labels.formats.marks import Number, as_text, shaped
from ccrtools.labels.listing import Annotations, Asked
from ccrtools.media.facts import Facts


class Behaviour(Struct):
    code: str
    type: str


class Entry(Struct, array_like=True):
    time: Any
    subject: str
    behavior: str
    modifiers: str = ""
    comment: Any = ""
    index: Any = None
    picture: Any = None


class MediaInfo(Struct):
    length: dict[str, Number | None] = {}
    fps: dict[str, Number | None] = {}


class Saved(Struct):
    type: str
    events: list[Entry]
    file: dict[str, list[str]] | list[str] = []
    media_info: MediaInfo | None = None
    independent_variables: dict[str, Any] = {}
    offset: Number = field(name="time offset", default=0)
    watched: tuple[Number, Number] = field(name="observation time interval", default=(0, 0))
    media_creation_date_as_offset: bool = False


class Project(Struct):
    behaviors_conf: dict[str, Behaviour]
    observations: dict[str, Saved]


def read(document: Document, asked: Asked) -> Annotations | None:
    if not {"behaviors_conf", "observations"} <= document.json.keys():
        return None
    found = Annotations(document.path, "BORIS", asked, has_tags=True)
    project = shaped(found, document.json, Project)
    check_tagged(found)
    states = {one.code for one in project.behaviors_conf.values() if "state" in one.type.casefold()}
    variables = {key for saved in project.observations.values() for key in saved.independent_variables}
    fields = ["subject", "behavior", "modifiers", "comment"]
    attribute = found.name_attribute([{"subject": "-"}], [*variables, *fields])
    for name, saved in project.observations.items():
        own = as_text(saved.independent_variables.get(attribute))
        subjects = [as_text(getattr(entry, attribute)) if attribute in fields else own for entry in saved.events]
        subjects = ["" if attribute == "modifiers" and subject == "None" else subject for subject in subjects]
        players = saved.file if isinstance(saved.file, dict) else {"1": saved.file[:1], "2": saved.file[1:]}
        if saved.type == "IMAGES":
            for subject, entry in zip(subjects, saved.events, strict=True):
                add_picture(found, subject, as_text(entry.picture))
        elif saved.type == "LIVE" or not players.get("1"):
            found.counts["live observations, which have no video"] += 1
        elif saved.media_creation_date_as_offset:
            found.warnings["is timed by the camera's clock, not the video's, so left out."].append(name)
        else:
            times = shaped(found, [entry.time for entry in saved.events], list[Number], name)
            moments = (
                (
                    Event(subject, one.behavior, time),
                    f"{one.subject}|{one.modifiers}",
                    "STATE" if one.behavior in states else "POINT",
                )
                for subject, one, time in zip(subjects, saved.events, times, strict=True)
            )
            info = saved.media_info or MediaInfo()
            playlist = [
                (text, Facts(if_known(info.length.get(text)), if_known(info.fps.get(text)))) for text in players["1"]
            ]
            others = [text for player, texts in players.items() if player != "1" for text in texts]
            add_observation(
                found,
                Observation(name, playlist, list(paired(moments)), saved.offset, saved.watched, other_players=others),
            )
    return found
