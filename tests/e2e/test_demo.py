import os
import subprocess

from programs import BUILD, ROOT


def test_the_demo_shows_the_right_scores_and_cleans_up(tmp_path):
    shown = subprocess.run([ROOT / "demo/run", BUILD], capture_output=True, text=True, check=True,
                           env=os.environ | {"TMPDIR": str(tmp_path)}, timeout=300).stdout
    results = [" ".join(line.split()[1:]) for line in shown.splitlines() if "<-" in line]
    # From the NEWS2 chart. GAPS is 7 for age, 3 for NEWS, 5 for triage and 5 for the ambulance,
    # for which Cameron 2017 gives 61.3%.
    assert results[:-1] == [
        "NEWS2 3, low risk", "GAPS 20, admission likely (61.3%)",
        "NEWS2 (at least 5; missing: temperature), medium risk", "NEWS2 15, high risk",
        "NEWS2 3, low-medium risk", "NEWS2 corrected to 0, low risk"]
    # LACE is 4 for a stay of 4 days, 3 for an emergency and 1 for diabetes.
    assert results[-1].startswith("READMISSION") and results[-1].endswith("LACE index 8")
    pages = sorted(line.strip() for line in shown.splitlines() if line.startswith("    W7 bed"))
    # 3 for respiration, 3 for the pulse and 2 for SpO2.
    assert pages[0].startswith("W7 bed 12: NEW NEWS2 8 (high) at ")
    assert pages[1].startswith("W7 bed 3: OVERDUE by ") and len(pages) == 2
    assert not list(tmp_path.iterdir())
