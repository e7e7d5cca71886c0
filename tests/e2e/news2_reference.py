"""NEWS2 from the RCP's chart (2017), written apart from the product to check it."""

import bisect

# The highest value of each row but the last, and the points of every row.
CHART = {"resp_rate": ([8, 11, 20, 24], [3, 1, 0, 2, 3]),
         "systolic_bp": ([90, 100, 110, 219], [3, 2, 1, 0, 3]),
         "pulse": ([40, 50, 90, 110, 130], [3, 1, 0, 1, 2, 3]),
         "temperature": ([35.0, 36.0, 38.0, 39.0], [3, 1, 0, 1, 2])}
SCALE_1 = [91, 93, 95], [3, 2, 1, 0]
SCALE_2_ON_AIR = [83, 85, 87], [3, 2, 1, 0]
SCALE_2_ON_OXYGEN = [83, 85, 87, 92, 94, 96], [3, 2, 1, 0, 1, 2, 3]


def total(readings, scale=1):
    on_oxygen = float(readings["oxygen_flow"]) > 0
    spo2 = SCALE_1 if scale == 1 else SCALE_2_ON_OXYGEN if on_oxygen else SCALE_2_ON_AIR
    return 2 * on_oxygen + 3 * (readings["consciousness"] != "A") + sum(
        points[bisect.bisect_left(tops, float(readings[concept]))]
        for concept, (tops, points) in (CHART | {"spo2": spo2}).items())
