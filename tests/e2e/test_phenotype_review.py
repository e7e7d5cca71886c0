"""Chart review: `acuity phenotype sample` and `review`."""

import csv
import json
import re
import shutil
import subprocess
import zipfile
from collections import Counter

import pytest
from omop import INPATIENT, MI, OUTPATIENT, Export, day, read_rows, write_rows
from programs import public

ONE = {"algorithms": {"any": {"codes": "mi"}}}
TWO = {"algorithms": {"any": {"codes": "mi"}, "stay": {"codes": "mi", "visit": "inpatient"}}}
VERDICTS = ["definite", "probable", "no", "unable"]


class Review(Export):
    def __init__(self, folder, inpatients, outpatients=0, others=0):
        super().__init__(folder)
        for kind in [INPATIENT] * inpatients + [OUTPATIENT] * outpatients + [None] * others:
            person = self.person(site=len(self.tables["person"]) % 3 + 1)
            if kind:
                self.diagnose(person, "I21.4", 0, kind, 32902)

    def sample(self, study, *more, name="sample"):
        self.study, self.drawn = study, self.folder / name
        self.design = self.json("sample", study, "-o", self.drawn, *more)
        self.key = read_rows(self.drawn / "key.csv")
        self.worksheet = self.drawn / "worksheets/reviewer-1.csv"
        return self.key

    def sheet(self, verdicts, name="filled.csv"):
        """The verdicts are for the first charts of the key."""
        return write_rows(self.folder / name, [("chart", "verdict"), *zip(
            (row["chart"] for row in self.key), verdicts)])

    def sheet_with_cases(self, cases):
        """So many cases in each stratum, by its name."""
        left = Counter(cases)
        verdicts = []
        for row in self.key:
            verdicts.append("definite" if left[row["stratum_name"]] > 0 else "no")
            left[row["stratum_name"]] -= 1
        return self.sheet(verdicts)

    def review(self, *more):
        found = self.json("review", self.study, "--key", self.drawn / "key.csv", *more)
        del found["provenance"]
        return found

    def text(self, *more):
        done = self.run("review", self.study, "--key", self.drawn / "key.csv", *more)
        return " ".join(done.stdout.split())

    def refusal(self, *more):
        return self.error("review", self.study, "--key", self.drawn / "key.csv", *more)


def test_cutrona_123_of_143_charts(tmp_path):
    """Cutrona et al. 2013 asked for 153 charts, and published 86.0% (79.2 to 91.2)."""
    review = Review(tmp_path, 400)
    review.sample(ONE, "--charts", 153)
    sheet = review.sheet(["definite"] * 100 + ["probable"] * 23 + ["no"] * 14 + ["unable"] * 6)
    text = review.run("review", ONE, "--key", review.drawn / "key.csv", sheet).stdout
    assert re.search(r"any +400 +143 +123 +86.0% \(79.2 to 91.2\) +exact", text)
    assert "10 of the 153 sampled are left out" in text
    result = review.review(sheet)["algorithms"]["any"]
    assert result["ppv"]["ci"] == pytest.approx([0.7922925698, 0.9124290855], abs=1e-6)
    assert "combined" not in result


def test_sample_and_review_need_only_the_study_and_the_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    review = Review(tmp_path, 20)
    assert "review/key.csv" in review.error("review", ONE)
    review.run("sample", ONE)
    review.key = read_rows(tmp_path / "review/key.csv")
    for name in "reviewer-1.csv", "reviewer-2.csv":
        assert f"{name}: no verdict is filled in" in review.error("review", ONE)
        review.sheet(["definite"] * 15 + ["no"] * 5, f"review/worksheets/{name}")
    assert review.json("review", ONE)["algorithms"]["any"]["ppv"]["estimate"] == 0.75
    inputs = review.json("review", ONE)["provenance"]["inputs"]
    assert [(item["file"].split("/")[-1], "sha256" in item) for item in inputs] == [
        ("study.yaml", True), ("key.csv", True), ("reviewer-1.csv", True),
        ("reviewer-2.csv", True), ("omop", False)]
    (tmp_path / "review/worksheets").rename(tmp_path / "handed-out")
    assert "no worksheets beside review/key.csv" in review.error("review", ONE)


# From statsmodels 0.13.5, cohens_kappa.
KAPPA = {"four_way": {"table": [[88, 9, 1, 1], [7, 14, 2, 1], [1, 2, 12, 1], [0, 1, 1, 2]],
                      "agreement": 0.8111888112, "kappa": 0.6156296665, "se": 0.06232040121,
                      "ci": [0.4934839246, 0.7377754084]},
         "case_or_not": {"table": [[118, 5], [4, 16]], "agreement": 0.9370629371,
                         "kappa": 0.7437786184, "se": 0.08117353363,
                         "ci": [0.5846814159, 0.9028758208]}}
WEIGHTED = {"tp": 2160, "fp": 240, "fn": 1518.666667, "tn": 96081.33333, "ppv": 0.9,
            "sensitivity": 0.5871692642, "specificity": 0.9975083401, "npv": 0.9844398907}


def test_those_figures_are_the_public_reference():
    reference = json.loads(public("validation/metrics/expected.json").read_text())
    assert WEIGHTED.items() <= reference["weighted_chart_review"].items()
    assert all(KAPPA[way].items() <= reference["kappa"][way].items() for way in KAPPA)


def test_kappa_and_adjudication(tmp_path):
    review = Review(tmp_path, 400)
    review.sample(ONE, "--charts", 143)
    pairs = [(VERDICTS[i], VERDICTS[j]) for i, row in enumerate(KAPPA["four_way"]["table"])
             for j, count in enumerate(row) for _ in range(count)]
    sheets = [review.sheet(column, f"{n}.csv") for n, column in enumerate(zip(*pairs))]
    disputes = tmp_path / "disputes.csv"
    first = review.review(*sheets, "--disagreements", disputes)
    for way, expected in KAPPA.items():
        for key, value in expected.items():
            assert first["kappa"][way][key] == (
                value if key == "table" else pytest.approx(value, abs=1e-6))
    assert not first["ranking"]["lead_is_clear"]
    assert first["charts"]["unsettled"] == len(first["disagreements"]) == 9
    assert first["algorithms"]["any"]["ppv"]["estimate"] == pytest.approx(118 / 134)
    rows = read_rows(disputes)
    assert all((row["reviewer_1"] in VERDICTS[:2]) != (row["reviewer_2"] in VERDICTS[:2])
               for row in rows)
    write_rows(disputes, [rows[0].keys(), *((row | {"verdict": verdict}).values() for row, verdict
                                            in zip(rows, ["probable"] * 5 + ["no"] * 4))])
    assert "File exists" in review.refusal(*sheets, "--disagreements", disputes)
    final = review.review(*sheets, "--adjudicated", disputes)
    assert final["kappa"] == first["kappa"] and final["disagreements"] == []
    assert final["algorithms"]["any"]["ppv"]["estimate"] == pytest.approx(123 / 143)


def test_charts_of_people_without_codes_give_the_whole_matrix(tmp_path):
    review = Review(tmp_path, 2400, 2100, 95500)
    review.sample({"algorithms": {"stay": TWO["algorithms"]["stay"]}, "xsens": {"codes": "mi"}},
                  "--per-stratum", 150, "--outside", 300)
    found = review.review(review.sheet_with_cases(
        {"stay": 135, "in xSens, not flagged": 63, "outside xSens": 2}))
    weighted = found["algorithms"]["stay"]["weighted"]
    for key, value in WEIGHTED.items():
        assert (weighted[key] if value > 1 else weighted[key]["estimate"]) == pytest.approx(
            value, rel=1e-9)
    # Two cases in 300 leave from 130 to 2,000 among 95,500, far more than a binomial would allow.
    assert weighted["sensitivity"]["ci"] == pytest.approx([0.425, 0.69], abs=0.02)


def test_the_combined_estimate_takes_uncoded_cases_from_the_model(tmp_path):
    review = Review(tmp_path, 200, 100, 700)
    study = TWO | {"xspec": TWO["algorithms"]["stay"], "xsens": {"codes": "mi"},
                   "model": {"tables": "drug_exposure"}}
    review.sample(study, "--per-stratum", 50)
    sheet = review.sheet_with_cases({"any + stay": 45, "any": 10})
    missed = 0.3 * 700  # with nothing to go by, the model gives everyone the prevalence
    found = review.review(sheet)["algorithms"]
    assert found["any"]["ppv"]["estimate"] == pytest.approx((180 + 20) / 300)
    assert "weighted" not in found["any"]
    assert [found["stay"]["combined"][cell] for cell in ("tp", "fp", "fn", "tn")] == pytest.approx(
        [180, 20, 20 + missed, 780 - missed])
    low, high = found["any"]["combined"]["npv"]["ci"]
    # From none of those cases, to the 97.5th centile of a triangle that ends at twice as many.
    assert high == 1 and 1 - low == pytest.approx(0.3 * (2 - 0.05 ** 0.5), rel=0.02)
    assert review.review(sheet)["ranking"]["basis"] == "coded_only"  # for this model is weak
    review.study = study | {"xspec": {"codes": "mi", "min_count": 2}}
    without = review.review(sheet)
    assert "no combined estimate" in without["cautions"][-1]
    assert without["algorithms"]["any"]["ppv"] == found["any"]["ppv"]


@pytest.mark.parametrize("tenths", [5, 9])
def test_many_small_strata_do_not_pull_an_interval_towards_a_half(tmp_path, tenths):
    """Each of 50 sites has 40 coded people, of whom that many tenths are cases."""
    review, held = Review(tmp_path, 0), 0
    for number in range(2000):
        review.diagnose(review.person(site=number // 40 + 1), "I21.4", 0, INPATIENT)
    for seed in range(12):
        key = review.sample(ONE, "--by-site", "--per-stratum", 3, "--seed", seed, name=f"s{seed}")
        sheet = review.sheet("definite" if int(row["person_id"]) % 10 < tenths else "no"
                             for row in key)
        ppv = review.review(sheet)["algorithms"]["any"]["ppv"]
        low, high = ppv["ci"]
        held += low <= tenths / 10 <= high
        assert (low + high) / 2 == pytest.approx(ppv["estimate"], abs=0.01)
        # As wide as a binomial interval on 150 case notes.
        assert high - low == pytest.approx(2 * 1.96 * (tenths * (10 - tenths) / 15000) ** 0.5,
                                           abs=0.04)
    assert held >= 10


def test_a_stratum_with_no_verdicts_is_not_passed_off_as_known(tmp_path):
    review = Review(tmp_path, 100, 100)
    review.sample(TWO, "--per-stratum", 40)
    sheet = review.sheet("definite" if row["stratum_name"] == "any" else "" for row in review.key)
    found = review.review(sheet)["algorithms"]
    low, high = found["any"]["ppv"]["ci"]
    assert found["stay"]["ppv"]["estimate"] is None and low < 0.52 and high > 0.98
    assert "no decided case note" in review.text(sheet)


@pytest.mark.parametrize("outpatient_cases, best, clear", [
    (10, "stay", True), (44, "stay", False), (47, "any", False), (90, "any", True)])
def test_the_best_is_named_and_a_close_lead_is_doubted(tmp_path, outpatient_cases, best, clear):
    """More people raise F1 if their share of cases is over half of it. For a share s here, that is
    when s > 0.9 / (1.9 + s), which is from 39%."""
    review = Review(tmp_path, 1000, 1000, 10)
    review.sample(TWO, "--per-stratum", 115)
    sheet = review.sheet_with_cases({"any + stay": 104, "any": outpatient_cases})
    other = "any" if best == "stay" else "stay"
    assert review.review(sheet)["ranking"] == {
        "best": best, "lead_is_clear": clear, "basis": "coded_only", "order": [best, other],
        "rivals": [] if clear else [other]}
    assert (f"{best} is best" if clear else f"but {other} could be as good") in review.text(sheet)


def test_a_copy_of_a_sheet_is_not_a_second_reviewer(tmp_path):
    review = Review(tmp_path, 40)
    review.sample(ONE)

    def sheet(name, verdicts, notes="", order=1, **form):
        rows = [(row["chart"], verdict, notes and f"{notes} {row['chart']}")
                for row, verdict in zip(review.key, verdicts)]
        return write_rows(tmp_path / name, [("chart", "verdict", "notes"), *rows[::order]], **form)

    verdicts, edited = VERDICTS * 10, ["no"] + (VERDICTS * 10)[1:]
    first = sheet("first.csv", verdicts, "ECG")
    copied = review.review(first, sheet("copy.csv", verdicts, "ECG", -1, delimiter=";"))
    assert "kappa" not in copied and copied["charts"]["rated_once"] == 40
    assert "taken for a copy" in review.text(first, tmp_path / "copy.csv")
    apart = review.review(first, tmp_path / "copy.csv", sheet("apart.csv", edited, "Troponin"))
    assert apart["kappa"]["four_way"]["agreement"] == 39 / 40
    assert len(apart["suspected_copies"]) == 1
    for doubtful in sheet("edited.csv", edited, "ECG"), sheet("bare.csv", verdicts):
        found = review.review(first, doubtful)
        assert "kappa" in found and "made from the other" in found["suspected_copies"][0]


def table_cells(page):
    return re.findall(r"<td[^>]*>([^<]*)</td>", page.read_text())


def test_a_small_count_is_neither_shown_nor_left_to_subtraction(tmp_path):
    review, page = Review(tmp_path, 211, 1, 100), tmp_path / "page.html"
    review.sample(TWO, "--charts", 61, "--html", page)
    assert [stratum["people"] for stratum in review.design["strata"]] == [211, 1, 100]
    pages = [table_cells(page)]
    sheet = review.sheet_with_cases({"any + stay": 58, "any": 1})
    text = review.text(sheet, "--html", page)
    for cells in *pages, table_cells(page):
        counts = [int(cell) for cell in cells if cell.isdigit()]
        assert 210 in counts and "&#60;5" in cells and all(count % 5 == 0 for count in counts)
    # 58 of 60 would be 96.7%.
    assert "over 91%" in text and "96.7" not in text + page.read_text()
    assert "312 people" not in text and "99.5" not in text
    assert "other counts are rounded" in text
    assert "stay 211 60 58 96.7%" in review.text(sheet, "--min-cell-count", 0)


def test_a_few_missing_or_disputed_case_notes_cannot_be_counted(tmp_path):
    review, page = Review(tmp_path, 400), tmp_path / "page.html"
    review.sample(ONE, "--charts", 143)
    verdicts = ["definite"] * 100 + ["no"] * 41
    first = review.sheet(verdicts)
    text = review.text(first)
    assert "<5 of the 145 sampled" in text and "141" not in text and "are rounded" in text
    text = review.text(first, review.sheet(["no"] * 2 + verdicts[2:], "second.csv"), "--html", page)
    assert "Not final" in text and "98.6%" not in text  # 139 of 141
    assert "Case or not 140 * 0.9 or more" in text  # kappa is 0.966
    assert review.key[0]["chart"] not in text + page.read_text()


def test_a_tiny_xspec_is_not_counted_in_a_caution(tmp_path):
    review = Review(tmp_path, 3, 200, 200)
    review.sample(ONE | {"xspec": TWO["algorithms"]["stay"], "xsens": {"codes": "mi"},
                         "model": {"tables": "condition_occurrence"}})
    text = review.text(review.sheet(VERDICTS * 50))
    assert "fewer than 5 people are in xspec" in text and "3 people" not in text


def test_only_those_evaluated_count_as_flagged(tmp_path):
    review = Review(tmp_path, 211, 60, 100)
    for person in range(1, 210):
        review.diagnose(person, "Z00", 0)
    for person in range(272, 322):
        review.diagnose(person, "Z00", 0)
    study = TWO | {"code_sets": MI | {"seen": {"table": "condition_occurrence", "codes": "Z00"}},
                   "evaluation": {"codes": "seen"}}
    # Two of the 211 are not evaluated, so the 209 are rounded.
    drawn = review.run("sample", study, "-o", tmp_path / "drawn").stdout
    review.sample(study)
    for text in " ".join(drawn.split()), review.text(review.sheet(VERDICTS * 60)):
        assert "any 210 210" in text and "stay 210 210" in text and "209" not in text


def test_long_names_are_cut_in_tables_and_given_whole_once(tmp_path):
    names = [f"Herzinfarkt, ärztlich bestätigt, mit {n} Diagnosen an verschiedenen Tagen"
             for n in (1, 2)]
    review = Review(tmp_path, 100, 100)
    study = {"algorithms": dict(zip(names, TWO["algorithms"].values()))}
    review.sample(study)
    sheet = review.sheet(VERDICTS * 50)
    text = review.run("review", study, "--key", review.drawn / "key.csv", sheet).stdout
    assert max(map(len, text.splitlines())) <= 120 and "\\x" not in text
    assert f"[2]    {names[1]}" in text and "[2] Herzinfarkt, ä" in text
    assert list(review.review(sheet)["algorithms"]) == names


def test_the_draw_is_seeded_stratified_and_even(tmp_path):
    review = Review(tmp_path, 600, 300, 100)

    def draw(name, *more):
        return {int(row["person_id"]): row for row in review.sample(TWO, *more, name=name)}

    first = draw("a", "--seed", 7)
    assert len(first) == 300 and max(first) <= 900
    assert all((row["stratum_name"] == "any + stay") == (person <= 600) and row["seed"] == "7"
               and row["person_source_value"] == f"MRN{person}" for person, row in first.items())
    inpatients = [person for person in first if person <= 600]
    assert 0.4 < sum(person <= 300 for person in inpatients) / len(inpatients) < 0.6
    order = [row["stratum"] for row in first.values()]
    assert sum(a != b for a, b in zip(order, order[1:])) > 60
    assert draw("b", "--seed", 7) == first
    assert len(draw("c", "--seed", 8).keys() & first.keys()) < 140
    assert draw("d", "--seed", 7, "--charts", 400).items() >= first.items()
    assert len(draw("e", "--charts", 5000)) == 900
    assert "at least 4" in review.error("sample", TWO, "-o", tmp_path / "f", "--charts", 3)
    assert "already holds a sample" in review.error("sample", TWO, "-o", tmp_path / "a")


def test_sites_are_strata_of_their_own(tmp_path):
    review = Review(tmp_path, 300)
    key = review.sample(ONE, "--by-site", "--charts", 60)
    assert Counter(row["site"] for row in key) == {"1": 20, "2": 20, "3": 20}
    found = review.review(review.sheet("no" if row["site"] == "2" else "definite" for row in key))
    assert [(s["site"], s["cases"]) for s in found["strata"]] == [("1", 20), ("2", 0), ("3", 20)]


def test_the_worksheet_shows_the_record_and_hides_the_reason(tmp_path):
    review = Review(tmp_path, 1)
    review.tables["visit_occurrence"][0][4] = day(3)
    review.add("concept", 77670, "Chest pain")
    for _ in range(2):
        review.diagnose(1, "R07.9", 0, None, concept=77670)
    review.add("procedure_occurrence", 1, day(1), "stent")
    review.add("drug_exposure", 1, day(1), "mi_pathway")
    review.add("drug_exposure", 1, day(1), "aspirin")
    for value in (900, 12):
        review.add("measurement", 1, day(0), "troponin", value, 34, "", "ng/L")
    review.add("measurement", 1, day(1), "crp", 5, 10, "<5", "mg/L")
    sets = {"pathway": {"table": "drug_exposure", "codes": "mi_pathway"},
            "raised": {"table": "measurement", "codes": "troponin", "show_to_reviewers": True}}
    key = review.sample(TWO | {"code_sets": MI | sets, "exclude": list(sets)})
    assert read_rows(review.worksheet) == [{
        "chart": key[0]["chart"], "verdict": "", "notes": "", "sex": "female", "born": "1960",
        "evidence": "2020-01-01 Visit: inpatient for 3 nights. Diagnoses: Chest pain (R07.9). "
                    "Tests: troponin 12 to 900 ng/L HIGH.\n"
                    "2020-01-02 Procedures: stent. Drugs: aspirin. Tests: crp <5 mg/L."}]
    handed_out = sorted(review.worksheet.parent.iterdir())
    assert [path.name for path in handed_out] == ["charts.html", "reviewer-1.csv", "reviewer-2.csv"]
    for path in handed_out:
        text = path.read_text()
        assert "12 to 900 ng/L HIGH" in text and path.stat().st_mode & 0o077 == 0
        assert not re.search(r"I21|MRN|mi_pathway|any \+ stay", text)


FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", "x;=1+1", "x\t=1+1", 'x",=1+1', "x\n=1+1", "Zoë <b>"]


def awkward_review(folder):
    review = Review(folder, 30)
    for person, formula in enumerate(FORMULAS, 1):
        review.add("drug_exposure", person, day(0), formula)
        review.tables["person"][person - 1][3:] = [formula, formula]
    for n in range(3000):
        review.add("drug_exposure", 29, day(n), "daily")
        review.add("drug_exposure", 30, day(0), f"a medicine with the number {n}")
    review.sample({"algorithms": {"=any": {"codes": "mi"}}}, "--by-site")
    return review


def test_no_cell_can_run_as_a_formula_or_overflow(tmp_path):
    review = awkward_review(tmp_path)
    for path in (review.worksheet, review.drawn / "key.csv"):
        for separator in ",;\t":
            with open(path, newline="", encoding="utf-8-sig") as file:
                cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
            assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    records = [row["evidence"] for row in read_rows(review.worksheet)]
    assert all(len(record) <= 32767 and record.count("\n") <= 253 for record in records)
    assert " ".join(records).count("daily") == " ".join(records).count("medicine with") == 3000
    assert review.worksheet.read_bytes().startswith(b"\xef\xbb\xbf")
    assert "Zoë &#60;b&#62;" in (review.worksheet.parent / "charts.html").read_text()


def fill_in(review):
    """Rows of the worksheet, with a verdict in each chart's first: 20 cases and 10 others."""
    left = {row["chart"]: VERDICTS[n % 3] for n, row in enumerate(review.key)}
    rows = [row | {"verdict": left.pop(row["chart"], "")} for row in read_rows(review.worksheet)]
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def test_a_sheet_reads_back_as_people_save_it(tmp_path):
    review = awkward_review(tmp_path)
    header, *rows = fill_in(review)
    sloppy = [["Reviewed in March"], [], ["Mine", *(name.title() for name in header)],
              *(["x", chart.lower(), f" {verdict.upper()} ", 'said "yes";\nlater, no', *rest]
                for chart, verdict, _, *rest in reversed(rows)), [""] * 7]
    for encoding, separator in (("utf-8-sig", ","), ("cp1252", ";"), ("utf-8", "\t")):
        sheet = write_rows(tmp_path / "saved.csv", sloppy, encoding, delimiter=separator)
        result = review.review(sheet)["algorithms"]["=any"]
        assert (result["cases"], result["reviewed"]) == (20, 30)


@pytest.mark.skipif(not shutil.which("ssconvert"), reason="Gnumeric is not installed")
def test_the_sheet_and_the_key_survive_a_real_spreadsheet(tmp_path):
    review = awkward_review(tmp_path)
    sheet = write_rows(tmp_path / "filled.csv", fill_in(review), "utf-8-sig")
    before, records = review.review(sheet), [row["evidence"] for row in read_rows(sheet)]
    for path in (sheet, review.drawn / "key.csv"):
        for source, target in ((path, tmp_path / "book.xlsx"), (tmp_path / "book.xlsx", path)):
            subprocess.run(["ssconvert", source, target], check=True, capture_output=True,
                           env={"LC_ALL": "C.UTF-8", "HOME": str(tmp_path), "PATH": "/usr/bin"})
    assert [row["evidence"] for row in read_rows(sheet)] == records
    assert review.review(sheet) == before
    subprocess.run(["ssconvert", sheet, review.worksheet.with_suffix(".xlsx")], check=True,
                   capture_output=True, env={"LC_ALL": "C.UTF-8", "HOME": str(tmp_path),
                                             "PATH": "/usr/bin"})
    (review.worksheet.parent / "reviewer-2.csv").unlink()
    assert review.review() == before


def write_workbook(path, *sheets, strings=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", f"<sst>{strings}</sst>")
        for number, rows in enumerate(sheets, 1):
            book.writestr(f"xl/worksheets/sheet{number}.xml",
                          f'<x:worksheet xmlns:x="x"><x:sheetData>{rows}</x:sheetData>'
                          '</x:worksheet>')
    return path


def test_a_workbook_is_read_or_its_fault_is_named(tmp_path):
    review, path = Review(tmp_path, 3), tmp_path / "filled.xlsx"
    first, second, _ = (row["chart"] for row in review.sample(ONE))
    strings = ("<si><t>Chart</t></si><si><t>Verdict</t></si>"
               "<si><r><t>de</t></r><r><t>finite</t></r><rPh><t>reading</t></rPh></si>")
    rows = f"""
        <x:row r="3"><x:c r="B3" t="s"><x:v>0</x:v></x:c>
          <x:c r="AB3" t="s"><x:v>1</x:v></x:c></x:row>
        <x:row r="4"><x:c r="B4" t="inlineStr"><x:is><x:t>{first}</x:t></x:is></x:c>
          <x:c t="inlineStr"><x:is><x:t>"two",\nlines</x:t></x:is></x:c><x:c r="D4" t="s"/>
          <x:c r="AB4" t="s"><x:v>2</x:v></x:c></x:row>
        <x:row r="9"><x:c r="B9" t="str"><x:v>{second}</x:v></x:c>
          <x:c r="AB9" t="str"><x:f>LOWER("NO")</x:f><x:v>no</x:v></x:c></x:row>"""
    found = review.review(write_workbook(path, "", rows, strings=strings))["algorithms"]["any"]
    assert (found["cases"], found["reviewed"]) == (1, 2)
    for sheets, words in (([rows.replace(">no<", ">maybe<")], 'row 9: verdict "maybe"'),
                          ([rows, rows], "two of its sheets"),
                          ([rows.replace(">2<", ">3<")], "text is missing"),
                          ([rows.replace('r="9"', 'r="99999999999"')], "out of order"),
                          ([rows[:-9]], "cannot be read"),
                          ([rows.replace(">1<", ">0<")], 'lacks the column "verdict"'),
                          ([], "save it as .xlsx or CSV")):
        error = review.refusal(write_workbook(path, *sheets, strings=strings))
        assert "filled.xlsx" in error and words in error, error
    path.write_bytes(path.read_bytes()[:50])
    assert "cut or damaged" in review.refusal(path)
    path.write_bytes(bytes.fromhex("d0cf11e0a1b11ae1"))
    assert "is an .xls workbook, or has a password" in review.refusal(path)


def test_r_writes_an_empty_cell_as_na(tmp_path):
    review = Review(tmp_path, 10)
    review.sample(ONE)
    found = review.review(*(write_rows(tmp_path / f"{word}.csv", [("chart", "verdict", "notes"), *(
        (row["chart"], word if n else "NA", "NA") for n, row in enumerate(review.key))])
        for word in ("definite", "probable")))
    assert found["charts"]["missing"] == 1 and found["suspected_copies"] == []


def test_a_bad_sheet_or_key_is_named(tmp_path):
    review = Review(tmp_path, 20)
    review.sample(ONE, "--charts", 10)
    good, chart = review.sheet(["no"] * 10, "good.csv"), review.key[0]["chart"]
    for rows, words in (
            ([("chart", "verdict"), (chart, "maybe")], 'row 2: verdict "maybe" is not definite'),
            ([("chart", "verdict"), ("BBBBBBBB", "no")], 'chart "BBBBBBBB" is not in'),
            ([("chart", "verdict"), ("", "no")], "row 2"),
            ([("chart", "verdict"), (chart, "no"), (chart, "probable")], "on an earlier row"),
            ([("chart", "opinion"), (chart, "no")], "verdict")):
        error = review.refusal(write_rows(tmp_path / "bad.csv", rows))
        assert "bad.csv" in error and words in error, error
    assert "no verdict is filled in" in review.refusal(review.worksheet)
    assert "given twice" in review.refusal(good, good)
    review.diagnose(review.person(), "I21.4", 0)
    review.save()
    assert "had 20 people when it was sampled, and now has 21" in review.refusal(good)
