"""The manual's examples run and print what it shows, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

import jouletune

CHECKOUT = Path(__file__).resolve().parents[2]
README = CHECKOUT / "README.md"
PAGES = [README, *sorted((CHECKOUT / "docs").rglob("*.md"))]
# A block that follows "`name.ext`:" is that file.
BLOCK = re.compile(r"(?:`(\S+\.\w+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
RUN_LANGUAGES = ("sh", "console", "python")


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def commands(language, text):
    """Each `jouletune` command line of a block, with the output shown under it."""
    text = text.replace("\\\n", " ")
    if language == "sh":
        return [(line, "") for line in text.splitlines() if line.startswith("jouletune ")]
    return re.findall(r"^\$ (jouletune .*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)


def has_examples(page):
    return any(language in RUN_LANGUAGES and not name for name, language, _ in blocks(page))


def shows(printed, shown):
    """Whether `shown` is a stretch of `printed`, but for white space and what `...` stands for."""
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(f"... {shown} ...", f"start start {printed} end end", flags)


@pytest.fixture(scope="module")
def after_the_demo(tmp_path_factory, worker_id):
    """A folder as `make demo` leaves it, made once for all workers."""
    scratch = tmp_path_factory.getbasetemp()
    folder = (scratch if worker_id == "master" else scratch.parent) / "demo"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "runs" / "demo").exists():
            jouletune.examples(folder)
            jouletune.sweep(folder / "configs" / "paper.toml", folder / "runs" / "demo")
    return folder


def check_command(command_line, line, shown):
    arguments = shlex.split(line, comments=True)[1:]
    names_instruments = any("bench-" in argument for argument in arguments)
    assert "--dry-run" in arguments or not names_instruments, "Put it in a `shell` block."
    result = command_line(*arguments)
    status = re.search(r"# exits (\d+)", line)
    assert result.exit_code == (int(status[1]) if status else 0), f"{line}\n{result.output}"
    printed = result.stdout or result.stderr
    assert shows(printed, shown or "..."), f"{line}\n{printed}"


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_print_what_it_shows(page, after_the_demo, tmp_path, monkeypatch, command_line):
    monkeypatch.chdir(shutil.copytree(after_the_demo, tmp_path / "reader"))
    names = {}
    for name, language, text in blocks(page):
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language in RUN_LANGUAGES:
            for line, shown in commands(language, text):
                check_command(command_line, line, shown)


@pytest.mark.parametrize(
    ("shown", "is_shown"),
    [("810 uJ\n...\nAt most 962 uJ", True), ("10 uJ", False), ("810 uJ\nAt most 962 uJ", False)],
)
def test_output_that_differs_is_told_apart(shown, is_shown):
    assert shows("sign: 810 uJ\n  Bound by deadline\n  At most   962 uJ\n", shown) == is_shown


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, CHECKOUT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_pages_that_code_and_notebooks_name_exist():
    folders = ("host", "configs", "data", "firmware", "gateware", "notebooks", "benchmarks", "simulator/src")
    kinds = {".py", ".pyi", ".toml", ".ipynb", ".rs", ".c", ".h", ".S"}
    files = [path for folder in folders for path in (CHECKOUT / folder).rglob("*") if path.suffix in kinds]
    named = {
        (page, anchor, path.name)
        for path in files
        for page, anchor in re.findall(r"(docs/[\w/-]+\.md)#?([\w-]*)", path.read_text(encoding="utf-8"))
    }
    assert named
    assert [each for each in named if not (CHECKOUT / each[0]).exists()] == []
    assert [each for each in named if each[1] and each[1] not in anchors(CHECKOUT / each[0])] == []


def test_the_readme_lists_every_page():
    readme = README.read_text(encoding="utf-8")
    assert [
        page.name for page in PAGES[1:] if f"({page.relative_to(CHECKOUT).as_posix()}" not in readme
    ] == []


def test_the_manual_stays_short():
    pages = (CHECKOUT / "docs").glob("*.md")
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in pages) < 25_000
