"""HL7 as it is saved and encoded: the public cases and corpus, and others of their kinds."""

import csv
import gzip
import json
import re

import hl7
import pytest

from daemon import Daemon, frame
from messages import NORMAL, adt, obx, oru, pid
from programs import PUBLIC_DATA, acuity, json_lines, public

CASES = sorted(path.stem for path in (PUBLIC_DATA / "hl7/cases").glob("*.json"))
UNWELL = NORMAL | {"pulse": 115, "temperature": "38.5"}
FEED = "".join([adt("A01", 0), oru(10, NORMAL), oru(120, UNWELL)]).encode()


def scored(data, *options, status=0):
    done = acuity("score", "--json", *options, "-", stdin=data, status=status)
    return json_lines(done.stdout), done.stderr


def values(data, status=0):
    return [(result["status"], result["value"]) for result in scored(data, status=status)[0]]


@pytest.mark.parametrize("name", CASES or ["absent"])
def test_public_case(name, tmp_path):
    case = json.loads(public(f"hl7/cases/{name}.json").read_text())
    (tmp_path / "site.yaml").write_text(case.get("config", ""))
    results, _ = scored(public(f"hl7/cases/{name}.hl7").read_bytes(), "-c", tmp_path / "site.yaml")
    last = {(result["score"], result["patient"]): result for result in results}
    for expected in case["expect"]:
        result = last.get((expected["score"], expected["patient"]))
        if expected.get("absent"):
            assert result is None
        else:
            assert {key: result.get(key) for key in expected} == expected


SAVED_AS = {
    "LF": FEED.replace(b"\r", b"\n"),
    "CRLF with a byte-order mark": b"\xef\xbb\xbf" + FEED.replace(b"\r", b"\r\n"),
    "blank and indented lines": FEED.replace(b"\r", b"\n \n\t"),
    "spaces at the ends of lines": FEED.replace(b"\r", b" \t\r"),
    "no last line end": FEED[:-1],
    "framed, with NULs between": FEED.replace(b"MSH", b"\x1c\r\0\0\x0bMSH") + b"\x1c\r\x1a",
    "files joined with no line end": FEED.replace(b"\rMSH", b"\xef\xbb\xbfMSH"),
    "a batch with a wrong count": b"FHS|^~\\&\rBHS|^~\\&\r" + FEED + b"BTS|9\rFTS|1\r",
    "gzipped, in two members": gzip.compress(FEED[:500]) + gzip.compress(FEED[500:]),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_however_a_file_is_saved_its_results_and_ids_are_the_same(way):
    assert values(FEED) == [("complete", 0), ("complete", 3)]
    assert scored(SAVED_AS[way]) == scored(FEED)


@pytest.mark.parametrize("data", [
    FEED.translate(bytes.maketrans(b"|^~\\&", b"!$*?@")), FEED.replace(b"^~\\&", b"^~\\&#"),
    FEED.replace(b"^~\\&", b"^~&"), FEED.replace(b"SAMPLE", b"M\xdcLLER \\ \xff\xc3")])
def test_other_delimiters_and_bad_bytes_cost_no_vital_sign(data):
    assert values(data) == values(FEED)


@pytest.mark.parametrize("named, codec, name", [
    ("8859/1", "latin-1", "Müller"), ("8859/2", "iso8859-2", "Łukaszewicz"),
    ("8859/7", "iso8859-7", "Παππάς"), ("UNICODE UTF-8", "utf-8", "Nguyễn"),
    ("GB 18030-2000", "gb18030", "東區"), ("BIG-5", "big5", "許功蓋"),
    ("KS X 1001", "euc-kr", "김철수"), ("~ISO IR87", "iso2022-jp", "宮本")])
def test_names_come_back_in_utf_8(named, codec, name):
    sent = oru(0, UNWELL, who=pid(fields={5: f"{name}^A\\T\\B\x0b\x1cC"}))
    data = sent.replace("|2.5.1\r", f"|2.5.1||||||{named}\r").encode(codec)
    printed = acuity("score", "--hl7", "-", stdin=data).stdout
    result = hl7.parse(re.sub("[\r\n]+", "\r", printed))
    assert (result["PID.F5.R1.C1"], result["PID.F5.R1.C2"][:3]) == (name, "A&B")
    assert not {"\x0b", "\x1c"} & set(printed)


def test_text_that_is_no_message_is_named_and_the_rest_is_read():
    results, errors = scored(b"\nExported on Tuesday\n" + FEED, status=1)
    assert len(results) == 2 and "line 2: not HL7" in errors
    assert "UTF-16" in scored(FEED.decode().encode("utf-16"), status=1)[1]


def test_a_compressed_file_that_is_cut_short_yields_no_half_message():
    whole = gzip.compress(FEED, compresslevel=0)
    results, errors = scored(whole[:whole.index(b"||115|") + 4], status=1)
    assert len(results) == 1 and "cut short" in errors


def test_a_message_with_too_many_times_is_refused_and_the_next_is_read():
    def backlog(count):
        lines = (f"OBX|||3094-0||20|mg/dL||||||||2026031007{n % 2}0" for n in range(count))
        return oru(0, {}, *lines, who=pid("2")).encode()

    assert values(backlog(60_001) + FEED) == values(backlog(60_002) + FEED, 1) == values(FEED)
    assert "more than 60000 times" in acuity("score", "-", stdin=backlog(60_002), status=1).stderr


def test_the_largest_messages_are_read_and_a_larger_one_is_skipped():
    many = oru(0, UNWELL, *[obx("pulse", 1, 0, fields={3: f"X{n}^^L"}) for n in range(50_000)])
    assert values(many.encode()) == [("complete", 3)]
    for size, scores, status in ((16 * 2**20 - 2000, 1, 0), (17 * 2**20, 0, 1)):
        large = oru(0, NORMAL, "NTE|1||" + "\\T\\é" * (size // 5), who=pid("2"))
        assert values(large.encode() + FEED, status) == [("complete", 0)] * scores + values(FEED)


def corpus():
    with public("hl7/corpus/expected.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def listed_corpus():
    """Each file's messages. One file starts with text that is not HL7, hence the status."""
    paths = {str(public("hl7/corpus") / row["file"]): row["file"] for row in corpus()}
    done = acuity("inspect", "--list", "--json", *paths, status=1)
    not_hl7, empty = done.stderr.splitlines()
    assert "Genv1-Case-TestMessage1" in not_hl7 and "empty-batch.hl7 holds no message" in empty
    listed = {name: [] for name in paths.values()}
    for entry in json_lines(done.stdout):
        listed[paths[entry["file"]]].append(entry)
    return listed


def test_the_corpus_is_read_as_python_hl7_reads_it():
    listed = listed_corpus()
    for row in corpus():
        assert len(listed[row["file"]]) == int(row["messages"]), row
        for first in listed[row["file"]][:1]:
            assert [first["type"], first["trigger"], first["control_id"], first["first_identifier"],
                    str(first["obx"])] == list(row.values())[2:], row


def test_the_corpus_over_mllp(tmp_path):
    """Each file is one frame, batches included, and gets one reply that names its first message."""
    listed = listed_corpus()
    with Daemon(tmp_path) as daemon, daemon.connect() as link:
        for row in corpus():
            if not int(row["messages"]) or row["msh9_1"] == "ACK":  # a reply gets none
                continue
            data = (public("hl7/corpus") / row["file"]).read_bytes()
            link.write(frame(data.translate(None, b"\x0b\x1c")))
            reply = hl7.parse(link.read())
            assert reply["MSA.1"] in ("AA", "CA", "AE", "CE"), row
            if row["messages"] == "1":
                assert str(reply.segment("MSA")[2]) == row["msh10"], row
                refused = listed[row["file"]][0]["outcome"].startswith("no_")
                if "processing" not in str(reply):
                    assert reply["MSA.1"].endswith("E") == refused, row
