"""Ways in which a destination can answer a result. Each is a `script` for a Destination."""

import itertools
import time

from daemon import ack, frame
from traffic import patient_of, patients


def accept(link, result):
    link.write(ack(result))


def say_nothing(link, result):
    pass


def hang_up(link, result):
    link.close()


def close_mid_frame(link, result):
    link.write(ack(result)[:-2])
    hang_up(link, result)


def accept_another_id(link, result):
    link.write(ack(result, answers="SOMETHING-ELSE"))


def accept_no_id(link, result):
    link.write(ack(result, answers=""))


def talk_nonsense(link, result):
    link.write(frame("OK") + b"HTTP/1.1 400 Bad Request\r\n\r\n")


def refuse(link, result):
    link.write(ack(result, "AE"))


def reject(link, result):
    link.write(ack(result, "AR"))


def refuse_with_no_id(link, result):
    link.write(ack(result, "CE", answers=""))


def accept_twice(link, result):
    link.write(ack(result, "CA") + ack(result, "AA"))


def accept_and_hang_up(link, result):
    accept(link, result)
    hang_up(link, result)


def accept_slowly(link, result):
    for byte in ack(result):
        link.write(bytes([byte]))
        time.sleep(0.0005)


def at_first(fault, patient, times):
    """A script that treats one patient's result badly, so many times."""
    tries = itertools.count()
    return lambda link, result: (
        fault if patient_of(result) == patient and next(tries) < times else accept)(link, result)


def runs(results):
    """The patients of the results, without adjacent repeats."""
    return [patient for patient, _ in itertools.groupby(patients(results))]
