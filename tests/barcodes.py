"""Small videos whose frames show their own index, made with PyAV alone."""

from fractions import Fraction

import av
import numpy as np

COLOURS = [(200, 40, 40), (40, 200, 40), (40, 40, 200)]
H264 = {"preset": "veryfast", "g": "12", "bf": "3", "sc_threshold": "0", "b_strategy": "0"}
HEVC = {"preset": "ultrafast", "x265-params": "keyint=12:log-level=none"}
INTERLACED = H264 | {"bf": "2", "flags": "+ildct+ilme"}


def picture(index, size=(160, 96)):
    """4 x 8 blocks: a white corner and three colours; ten bits and their complement; grey."""
    blocks = np.full((4, 8, 3), 90, np.uint8)
    blocks[0, :4] = [(255, 255, 255), *COLOURS]
    bits = [index >> place & 1 for place in range(8)]
    blocks[1], blocks[2] = np.array([bits, np.logical_not(bits)])[..., None] * 255
    return np.ascontiguousarray(blocks[np.arange(size[1]) * 4 // size[1]][:, np.arange(size[0]) * 8 // size[0]])


def blocks_of(pixels):
    height, width = pixels.shape[:2]
    return pixels[(np.arange(4) * 2 + 1) * height // 8][:, (np.arange(8) * 2 + 1) * width // 16].astype(int)


def index_of(pixels):
    """None if the picture is damaged or not upright."""
    light = blocks_of(pixels)[..., 1] > 127
    is_sound = light[0, 0] and not light[0, 7] and not light[3].any() and (light[1] != light[2]).all()
    return sum(int(bit) << place for place, bit in enumerate(light[1])) if is_sound else None


def encode(path, codec="libx264", options=H264, *, indices=range(50), size=(160, 96), rate=25, **more):
    """`more`: pixels, matrix, tagged, full_range, aspect, turns, mirrored, times, container, muxing, draw."""
    pixels, matrix = more.get("pixels", "yuv420p"), more.get("matrix", "ITU601")
    levels = "JPEG" if more.get("full_range") or "yuvj" in pixels else "MPEG"
    with av.open(f"file:{path}", "w", more.get("container"), container_options=more.get("muxing")) as container:
        stream = container.add_stream(codec, rate, dict(options))
        turns, context = more.get("turns", 0), stream.codec_context
        context.width, context.height = size[::-1] if turns % 2 else size
        context.pix_fmt, context.bit_rate = pixels, 0 if codec.startswith("libx") else 2_000_000
        context.sample_aspect_ratio = more.get("aspect", Fraction(1))
        context.color_range = 2 if levels == "JPEG" else 1
        if more.get("tagged"):
            context.colorspace = {"ITU709": 1, "ITU601": 6}[matrix]
        if "times" in more:
            context.time_base = Fraction(1, 1000)
        if turns or more.get("mirrored"):
            stream.set_display_rotation(-90 * turns, hflip=more.get("mirrored", False))
        for number, index in enumerate(indices):
            drawn = more.get("draw", picture)(index, size)
            drawn = np.rot90(drawn[:, ::-1] if more.get("mirrored") else drawn, turns)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(drawn), "rgb24")
            frame = frame.reformat(format=pixels, dst_colorspace=matrix, dst_color_range=levels)
            frame.colorspace, frame.pict_type = context.colorspace, 0
            frame.pts = round(more["times"][number] * 1000) if "times" in more else number
            frame.time_base = Fraction(1, 1000) if "times" in more else 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def joined(path, second_starts_at, second_size=(160, 96)):
    """Two transport streams, one after the other, as `cat` joins a camcorder's files."""
    parts = [
        encode(
            path,
            options=INTERLACED,
            indices=indices,
            size=size,
            container="mpegts",
            muxing={"output_ts_offset": str(at)},
        ).read_bytes()
        for indices, size, at in ((range(25), (160, 96), 10), (range(25, 50), second_size, second_starts_at))
    ]
    path.write_bytes(b"".join(parts))
    return path


def trimmed(path, first):
    """A lossless cut: the frames before `first` are stored, but an edit list hides them."""
    whole = encode(path.with_name("whole.mp4"))
    with av.open(whole) as reader, av.open(path, "w") as writer:
        stream = reader.streams.video[0]
        copy, shift = writer.add_stream_from_template(stream), int(first / 25 / stream.time_base)
        for packet in reader.demux(stream):
            if packet.size:
                packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, copy
                writer.mux(packet)
    return path
