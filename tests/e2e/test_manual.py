"""The manual, the man pages, the completion and the packaging agree with the programs."""

import ast
import functools
import re
import shutil
import subprocess

import pytest

from programs import ACUITY, ACUITYD, BUILD, ROOT


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT).stdout


@functools.cache
def helps(*command):
    """Maps the command, and each one below it, to its subcommands and its options."""
    text = output(*command, "--help")
    below = re.findall(r"(?m)^  ([a-z]\S*)", text) if "COMMAND" in text.split("\n")[0] else []
    found = {command: (below, re.findall(r"(?m)^ +(?:-\w, )?(--[\w-]+)", text))}
    assert below or "--help" in found[command][1], text
    for name in below:
        found |= helps(*command, name)
    return found


def complete(*words):
    script = ('source completion/acuity.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _acuity; '
              'echo "${COMPREPLY[@]}"')
    return output("bash", "-c", script, "bash", *words).split()


def test_completion_offers_every_command_and_option():
    for command, (below, options) in (helps(ACUITY) | helps(ACUITYD)).items():
        assert complete(*command, "" if below else "--") == (below or options)


def test_completion_narrows_and_leaves_files_to_the_shell():
    assert complete(ACUITY, "sco") == ["score"]
    assert complete(ACUITY, "score", "feed.hl7", "--js") == ["--json"]
    assert complete(ACUITY, "score", "--config", "") == []


@pytest.mark.skipif(not shutil.which("scdoc"), reason="scdoc is not installed")
def test_man_pages_describe_every_command_and_option():
    # The programs are taken as they are, since other tests are running them.
    output("make", "man", f"BUILD={BUILD}", "PACKAGES=no", "-o", ACUITY, "-o", ACUITYD)
    for program, page in (ACUITY, "acuity.1"), (ACUITYD, "acuityd.8"):
        text = (BUILD / "man" / page).read_text().replace("\\&", "").replace("\\-", "-")
        for command, (below, options) in helps(program).items():
            if below:
                continue
            heading = re.escape(" ".join([program.name, *command[1:]]))
            section = re.search(rf"(?s)\n\.SS {heading}\s.*?\n\.S[SH] ", text)
            assert section, command
            for option in set(options) - {"--help", "--version"}:
                assert re.search(rf"\\fB(-\w, )?{option}\\fR", section[0]), (command, option)


def test_the_package_has_the_programs_version_and_libraries():
    version = output(ACUITY, "--version").split()[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"acuityd ({version}) ")
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text()
    needed = " ".join(re.findall(r"(?m)^build .*", (ROOT / ".ci/packages").read_text()))
    declared = (ROOT / "debian/control").read_text()
    assert set(re.findall(r"\S+-dev", needed)) == {"libc6-dev", *re.findall(r"\S+-dev", declared)}


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the heading of each link within the project."""
    for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        yield (page.parent / name).resolve() if name else page, anchor


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages, readme = sorted((ROOT / "docs").rglob("*.md")), ROOT / "README.md"
    assert [(page.name, target.name, anchor) for page in [readme, *pages]
            for target, anchor in links(page)
            if not target.exists() or anchor and anchor not in anchors(target)] == []
    assert set(pages) - {target for target, _ in links(readme)} == set()


def test_the_hazard_log_names_real_tests():
    named = re.findall(r"`(\w+\.\w+)::(\w+)`", (ROOT / "docs/clinical-safety.md").read_text())
    assert len(named) > 40
    assert [test for file, test in named
            if not re.search(rf"\n(def |TEST\(){test}\b",
                             next(ROOT.glob(f"tests/*/{file}")).read_text())] == []


@functools.cache
def uses(module):
    """Maps each name in a module of tests/e2e to the (module, name) pairs that it relies on."""
    path, found = ROOT / f"tests/e2e/{module}.py", {}
    for node in ast.parse(path.read_text()).body if path.exists() else []:
        if isinstance(node, ast.ImportFrom):
            found |= {name.asname or name.name: {(node.module, name.name)} for name in node.names}
            continue
        parts = [vars(part) for part in ast.walk(node)]
        used = {(module, part.get("id") or part.get("arg")) for part in parts}
        used |= {(ast.unparse(part["value"]), part["attr"]) for part in parts
                 if "attr" in part and isinstance(part["value"], (ast.Name, ast.Attribute))}
        for name in getattr(node, "targets", [node]):
            found[getattr(name, "id", None) or getattr(name, "name", "")] = used
    return found


def can_skip(file, test):
    """Whether the test, its module's marks, or any helper or fixture that it uses, can skip."""
    seen, fresh = set(), {(file.removesuffix(".py"), name) for name in (test, "pytestmark")}
    while fresh:
        seen |= fresh
        fresh = {use for module, name in fresh for use in uses(module).get(name, ())} - seen
    return bool(seen & {("pytest", "skip"), ("pytest.mark", "skipif")})


def test_no_test_that_the_hazard_log_names_can_skip():
    named = re.findall(r"`(\w+\.py)::(\w+)`", (ROOT / "docs/clinical-safety.md").read_text())
    assert can_skip("test_news2.py", "test_published_vectors")
    assert can_skip("test_failover_faults.py", "test_the_loss_of_the_leader_behind_haproxy")
    assert [test for file, test in named if can_skip(file, test)] == []


def test_the_manual_explains_every_flag_and_reason():
    words = re.findall(r'\] =\s+\{"(\w+)",', (ROOT / "scoring/result.c").read_text())
    manual = (ROOT / "docs/results.md").read_text()
    assert len(words) > 25
    assert [word for word in words if f"`{word}`" not in manual] == []


def test_connecting_a_site_goes_as_the_manual_shows(tmp_path):
    page = (ROOT / "docs/connecting.md").read_text()
    sample, order = re.findall(r"(?s)```hl7\n(.*?)```", page)
    mapping = re.search(r"(?s)```yaml\n(.*?)```", page)[1]
    feed, site = tmp_path / "sample.hl7", tmp_path / "site.yaml"
    feed.write_text(sample)
    quoted = re.findall(r"(?m)^ .* seen.*", page)
    assert quoted and set(quoted) <= set(output(ACUITY, "inspect", feed).splitlines())

    feed.write_text(sample + order)
    site.write_text(mapping)
    table = output(ACUITY, "score", "--config", site, feed).splitlines()
    assert table[-1].endswith("2 (low)") and set(table) <= set(map(str.strip, page.splitlines()))
    site.write_text(mapping + "    " + re.search(r"`(- \{code: .*?\})`", page)[1])
    assert " 5 (medium)" in output(ACUITY, "score", "--config", site, feed).splitlines()[-1]
