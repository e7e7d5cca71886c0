"""An invented ward, on which trends and tests warn of intensive care sooner than NEWS2 does.

    ward_feed.py STAYS SEED > feed.hl7

Before a transfer to ICU the pulse and respiration rate climb from the patient's own level, and
lactate is more often tested, and higher. Other patients differ from each other enough to make
NEWS2 alert for nothing."""

import random
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta

START = datetime(2026, 1, 1)
CODES = {"resp_rate": ("9279-1", "/min"), "spo2": ("59408-5", "%"),
         "oxygen_flow": ("3151-8", "L/min"), "systolic_bp": ("8480-6", "mm[Hg]"),
         "pulse": ("8867-4", "/min"), "temperature": ("8310-5", "Cel"),
         "consciousness": ("67775-7", ""), "lactate": ("2524-7", "mmol/L"),
         "creatinine": ("14682-9", "umol/L")}
Message = tuple[int, str]  # when it is sent, in minutes from START


def stamp(minutes: int) -> str:
    return (START + timedelta(minutes=minutes)).strftime("%Y%m%d%H%M%S+0000")


def stay(number: int, draw: random.Random, signal: float) -> Iterator[Message]:
    admitted, sets = 180 * number, draw.randrange(6, 20)
    worsens, end = draw.random() < 0.2, admitted + 240 * sets
    serial = iter(range(1000))
    born = f"19{draw.randrange(30, 90)}0601"

    def message(kind: str, at: int, *body: str, ward: str = "W4") -> Message:
        return at, "\r".join([
            f"MSH|^~\\&|EHR|GENERAL|ACUITYD|GENERAL|{stamp(at)}||{kind}|{number}-{next(serial)}"
            "|P|2.5.1", f"PID|1||P{number}^^^GENERAL^MR||||{born}|F",
            f"PV1|1|I|{ward}{'|' * 16}V{number}", *body]) + "\r"

    def result(at: int, sent: int, values: dict[str, object]) -> Message:
        return message("ORU^R01", sent, f"OBR|1||{number}-{at}|PANEL^^L|||{stamp(at)}", *(
            f"OBX|1|{'NM' if CODES[name][1] else 'ST'}|{CODES[name][0]}^^LN||{value}"
            f"|{CODES[name][1]}|||||F" for name, value in values.items()))

    yield message("ADT^A01", admitted)
    pulse, breaths, pressure = draw.gauss(84, 16), draw.gauss(18, 3), draw.gauss(122, 18)
    flow = draw.choice([0, 0, 2])
    for at in range(admitted + 30, end, 240):
        ill = signal * worsens * max(0.0, 1 - (end - at) / (36 * 60))
        values: dict[str, object] = {
            "resp_rate": round(breaths + 4 * ill + draw.gauss(0, 1.5)),
            "spo2": min(100, round(draw.gauss(96.5, 1.5))), "oxygen_flow": flow,
            "systolic_bp": round(pressure - 8 * ill + draw.gauss(0, 8)),
            "pulse": round(pulse + 22 * ill + draw.gauss(0, 5)),
            "temperature": f"{draw.gauss(37, 0.4):.1f}", "consciousness": "A"}
        if draw.random() < 0.1 * (1 - ill):  # staff skip it in those who look well
            del values["temperature"]
        yield result(at, at, values)
        if draw.random() < 0.06 + 0.3 * ill:  # and the laboratory can take until after the next set
            yield result(at - 10, min(at + draw.choice([45, 300]), end - 1), {
                "lactate": f"{max(0.4, draw.gauss(1.3 + 3 * ill, 0.5)):.1f}",
                "creatinine": round(draw.gauss(85, 15))})
    if worsens:
        yield message("ADT^A02", end, ward="ICU")
    yield message("ADT^A03", end + 60, ward="ICU" if worsens else "W4")


def feed(stays: int, seed: int, first: int = 0, signal: float = 1) -> list[str]:
    draw = random.Random(seed)
    sent = [each for number in range(first, first + stays) for each in stay(number, draw, signal)]
    return [text for _, text in sorted(sent, key=lambda each: each[0])]


if __name__ == "__main__":
    sys.stdout.write("\n".join(feed(int(sys.argv[1]), int(sys.argv[2]))) + "\n")
