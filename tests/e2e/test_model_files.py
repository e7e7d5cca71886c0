"""Model files: swapping one in, and refusing one that is damaged."""

import json
import random
import re

import pytest
import yaml
from programs import ROOT, acuity, json_lines, public
from test_covid import SCORES, TYPICAL, case

MODELS = ROOT / "conf/models"
FEED = "".join(case()).encode()


def load(folder, score, text, status=0):
    (folder / "model.yaml").write_bytes(text.encode())
    (folder / "site.yaml").write_text(f"models: {{{score}: model.yaml}}\n")
    return acuity("score", "--config", folder / "site.yaml", "--json", "-",
                  stdin=FEED, status=status)


def built_in(score):
    return (MODELS / f"{score}.yaml").read_text()


def covid_3d(done):
    return [result for result in json_lines(done.stdout) if result["score"] == "covid_3d"][-1]


def test_the_covid_constants_are_the_published_ones():
    names = {"oxlt": "oxygen_flow", "estimatedgfr": "egfr", "oxsat": "spo2"}
    for published in json.loads(public("clinical/covid_models.json").read_text())["models"]:
        name = SCORES[f"m{published['model']}"] + ("" if published["live"] else ".community")
        assert yaml.safe_load(built_in(name))["model"] == {
            key: published[key] for key in ("intercept", "shrink_intercept", "shrink_slope")} | {
            "inputs": {names.get(f["name"], f["name"]): {
                "transform": f["transform"], "least": f["clamp"][0], "most": f["clamp"][1],
                "mean": f["mean"], "scale": f["scale"], "coefficient": f["coef"]}
                for f in published["features"]}}


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.yaml")), ids=lambda path: path.name)
def test_each_built_in_file_matches_its_checksum(tmp_path, path):
    load(tmp_path, path.name.split(".")[0], path.read_text())


def test_layout_and_comments_leave_the_name_alone(tmp_path):
    text = built_in("covid_3d")
    resaved = "\ufeff# ours\n" + yaml.safe_dump(yaml.safe_load(text), default_flow_style=True)
    assert covid_3d(load(tmp_path, "covid_3d", resaved.replace("\n", "\r\n"))) == covid_3d(
        load(tmp_path, "covid_3d", text))


def test_an_edit_needs_a_new_checksum_and_gets_a_new_name(tmp_path):
    text = built_in("covid_3d") + "recalibration: {intercept: 1, slope: 0.5, data: ours, date: now}"
    checksum = re.search(r'now "(\w{8})"', load(tmp_path, "covid_3d", text, status=78).stderr)[1]
    result = covid_3d(load(tmp_path, "covid_3d", re.sub(r'checksum: "\w+', f'checksum: "{checksum}',
                                                        text)))
    odds = 2.718281828459045 * (TYPICAL["covid_3d"] / (1 - TYPICAL["covid_3d"])) ** 0.5
    assert result["probability"] == pytest.approx(odds / (1 + odds))
    assert result["details"]["model"].endswith(checksum) and checksum not in text


@pytest.mark.parametrize("score, text, cause", [
    ("readmission", built_in("gaps"), "a model for gaps, not for readmission"),
    ("covid_14d", built_in("covid_3d"), "a model for covid_3d, not for covid_14d"),
    ("gaps", built_in("gaps").replace("format: 1", "format: 2\nextra: 1"), "format 2"),
    ("gaps", built_in("gaps").replace("0.188", "0.189"), "damaged"),
    ("gaps", built_in("gaps").replace("0.188", "-0.188"), "slope"),
    ("gaps", built_in("gaps").replace("0.188", ".nan"), "slope"),
    ("gaps", "", "not a model file"),
    ("gaps", "- a list", "not a model file"),
    ("readmission", built_in("readmission").replace("  age:", "  shoe_size:"), "shoe_size"),
    ("readmission", built_in("readmission").replace("has sepsis", "has gout"), "gout"),
], ids=lambda value: value[:20])
def test_a_wrong_file_is_refused(tmp_path, score, text, cause):
    error = load(tmp_path, score, text, status=78).stderr
    assert cause in error and "model.yaml" in error


@pytest.mark.parametrize("score", ["gaps", "covid_14d", "readmission"])
def test_any_cut_or_changed_digit_is_refused(tmp_path, score):
    text, draw = built_in(score), random.Random(3)
    digits = [m.start() for m in re.finditer(r"(?<=\d\.)\d(?=\d*[,}\n])", text)
              if m.start() > text.index("\nmodel:")]
    for at in draw.sample(digits, 4):
        load(tmp_path, score, text[:at] + str((int(text[at]) + 1) % 10) + text[at + 1:], status=78)
        load(tmp_path, score, text[:draw.randrange(len(text) - 2)], status=78)
    load(tmp_path, score, text)
