"""Feeds for the daemon's tests, and what an unbroken run makes of them."""

import os
import random
import threading

from daemon import Daemon, Destination, control_id, field, frame, wait_until
from messages import NORMAL, adt, oru, pid, pv1

TORTURE = bool(os.environ.get("ACUITY_TORTURE"))
SEED = int(os.environ.get("ACUITY_SEED", 1))

SITE = {"history_since": "2020-01-01",
        "mapping": {"fields": {"referral_source": {"default": "other"}}}}
HASTY = {"first_retry_seconds": 0.01, "longest_retry_seconds": 0.05}


def scale(quick, long):
    """`make torture` takes the second."""
    return long if TORTURE else quick


def site(*destinations, **more):
    """A configuration whose destinations, if given as objects, are retried at once."""
    return SITE | more | {"destinations": [
        entry.config(**HASTY) if isinstance(entry, Destination) else entry
        for entry in destinations]}


def vitals(patient, at=0, **readings):
    """A message that gives one result, for this patient."""
    return oru(at, NORMAL | readings, who=pid(patient), visit=pv1(f"V{patient}"))


def patient_of(result):
    return field(result, "PID", 3).split("^")[0]


def patients(results):
    return [patient_of(result) for result in results]


def accepts(reply, message):
    return (reply is not None and field(reply, "MSA", 1) == "AA"
            and field(reply, "MSA", 2) == control_id(message))


def ward_feed(count, seed=SEED):
    """Messages whose results hang on earlier ones: part sets, late readings and corrections. The
    last gives a result for the patient LAST."""
    rng = random.Random(seed)
    stays, feed = {}, []
    for at in range(count - 1):
        patient = at // 25 + rng.randrange(12)
        if patient not in stays:
            stays[patient] = {"visit": pv1(f"V{at}", rng.choice("EI")), "times": []}
            feed.append(adt("A04", at, who=pid(patient), visit=stays[patient]["visit"]))
            continue
        who, visit, times = pid(patient), stays[patient]["visit"], stays[patient]["times"]
        readings = NORMAL | {"pulse": rng.randint(40, 140), "resp_rate": rng.randint(8, 30)}
        kind = rng.random() if times else 0
        if kind < 0.5:
            times.append(at)
            triage = {"triage_category": rng.randint(1, 5)} if len(times) == 1 else {}
            feed.append(oru(at, readings | triage, who=who, visit=visit))
        elif kind < 0.7:
            feed.append(oru(at - rng.randrange(30), {"spo2": rng.randint(88, 99)}, who=who,
                            visit=visit, sent=at))
        elif kind < 0.95:
            feed.append(oru(rng.choice(times), {"pulse": readings["pulse"]}, who=who, visit=visit,
                            status="C", sent=at))
        else:
            feed.append(adt("A03", at, who=who, visit=stays.pop(patient)["visit"]))
    return feed + [vitals("LAST", count)]


def wait_for_last(destination):
    """The distinct results, once that of ward_feed()'s last message has come."""
    wait_until(lambda: "LAST" in patients(destination.received[-1:]), "the last result")
    return destination.distinct()


def unbroken_run(folder, messages):
    """What a destination gets when nothing goes wrong."""
    with Destination() as ward, Daemon(folder / "unbroken", site(ward)) as daemon:
        daemon.feed(messages)
        wait_for_last(ward)
    assert len(ward.received) == len(set(ward.received)) > len(messages) / 2
    return ward.received


def pipeline(link, messages):
    """Writes the messages without waiting, and yields replies until the last or until a close."""
    def write():
        try:
            for start in range(0, len(messages), 50):
                link.write(b"".join(map(frame, messages[start:start + 50])))
        except OSError:
            pass

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    for _ in messages:
        if (reply := link.read()) is None:
            break
        yield reply
    writer.join()


def send_until_cut_off(daemon, messages, window=1):
    """Sends `window` messages at a time, and returns how many were accepted."""
    accepted = 0
    try:
        link = daemon.connect()
    except ConnectionError:
        return 0
    with link:
        while sent := messages[accepted:accepted + window]:
            try:
                link.write(b"".join(map(frame, sent)))
            except ConnectionError:
                break
            for message in sent:
                if (reply := link.read()) is None:
                    return accepted
                assert accepts(reply, message), reply
                accepted += 1
    return accepted


def send_with_retries(daemon, messages, window=1):
    """Sends as an engine does, again and again until all are accepted."""
    unsent = list(messages)

    def finished():
        del unsent[:send_until_cut_off(daemon, unsent, window)]
        return not unsent
    wait_until(finished, "every message to be accepted")
