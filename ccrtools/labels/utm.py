"""Latitude and longitude as metres on the WGS 84 UTM grid, by Krüger's series, which is good to a millimetre."""

import math
from collections.abc import Sequence

RADIUS_METRES, FLATTENING, SCALE = 6_378_137.0, 1 / 298.257223563, 0.9996
FALSE_EASTING, FALSE_NORTHING = 500_000, 10_000_000


def on_grid(places: Sequence[tuple[float, float]]) -> tuple[list[tuple[float, float]], str]:
    """Longitudes and latitudes as eastings and northings, all in the zone of their middle; and that zone's name."""
    turns = [math.radians(longitude) for longitude, _ in places]
    middle = math.degrees(math.atan2(sum(map(math.sin, turns)), sum(map(math.cos, turns))))
    zone, is_south = int((middle + 180) // 6) % 60 + 1, sum(latitude for _, latitude in places) < 0
    metres = [_projected(longitude - (6 * zone - 183), latitude) for longitude, latitude in places]
    name = f"UTM zone {zone}{'S' if is_south else 'N'} (EPSG:{(32700 if is_south else 32600) + zone})"
    return [(round(x + FALSE_EASTING, 1), round(y + FALSE_NORTHING * is_south, 1)) for x, y in metres], name


def _projected(from_meridian: float, latitude: float) -> tuple[float, float]:
    n, turn, sine = FLATTENING / (2 - FLATTENING), math.radians(from_meridian), math.sin(math.radians(latitude))
    eccentricity = 2 * math.sqrt(n) / (1 + n)
    t = math.sinh(math.atanh(sine) - eccentricity * math.atanh(eccentricity * sine))
    north, east = math.atan2(t, math.cos(turn)), math.atanh(math.sin(turn) / math.hypot(1, t))
    terms = {2: n / 2 - 2 * n**2 / 3 + 5 * n**3 / 16, 4: 13 * n**2 / 48 - 3 * n**3 / 5, 6: 61 * n**3 / 240}
    radius = SCALE * RADIUS_METRES / (1 + n) * (1 + n**2 / 4 + n**4 / 64)
    x = east + sum(size * math.cos(k * north) * math.sinh(k * east) for k, size in terms.items())
    y = north + sum(size * math.sin(k * north) * math.cosh(k * east) for k, size in terms.items())
    return radius * x, radius * y
