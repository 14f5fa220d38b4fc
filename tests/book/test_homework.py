import csv
import json
import os
import random
import re
import time

import psutil
import pytest

from book import chapters, solutions
from book.homework import assignment, marking
from book.homework.by_hand import QUESTIONS
from book.homework.examining import fault
from book.homework.words import say

PRINTED = {
    f"{name[:2]}-{number}": answer
    for name, text in solutions.CHAPTERS.items()
    for number, answer in re.findall(r"\*\*(\d+)\. By hand.*?</summary>(.*?)</details>", text, re.S)
}
# The book gives these answers in other units, or in words.
OTHERWISE = {"12-1": [4], "44-3": [8 / 3], "49-3": [0.945]}


def test_every_question_by_hand_has_its_variant():
    assert QUESTIONS.keys() == PRINTED.keys()


@pytest.mark.parametrize("key", QUESTIONS)
def test_with_the_books_numbers_a_question_gives_the_printed_answer(key):
    question = QUESTIONS[key]
    text = re.sub(r"(?<=\d)(\{,\}|,)(?=\d{3})", "", PRINTED[key]).replace("−", "-")
    numbers = OTHERWISE.get(key) or [float(x) for x in re.findall(r"-?\d+(?:\.\d+)?", text)]
    for part in question.solve():
        if isinstance(part, str):
            assert part in text
        else:
            near = [n for n in numbers if n == pytest.approx(part, rel=0.025, abs=0.006)]
            assert near, f"{part} is not in: {text}"


@pytest.mark.parametrize("chinese", [False, True])
@pytest.mark.parametrize("key", QUESTIONS)
def test_a_seed_gives_other_numbers_and_the_question_shows_them_all(key, chinese):
    question, name = QUESTIONS[key], f"by_hand_{key.replace('-', '_')}"
    drawn = [question.numbers(str(seed)) for seed in range(30)]
    assert drawn[0] == question.numbers("0")
    assert len({str(answer) for _, answer in drawn}) >= 4
    for given, answer in drawn:
        assert all(
            say(key, chinese, **given) != say(key, chinese, **given | {k: "?"}) for k in given
        )
        rounded = [float(f"{x:.3g}") if isinstance(x, float) else x for x in answer]
        assert fault(rounded, name, answer, 0, chinese) == ""
        assert fault(question.solve(), name, answer, 0, chinese) != ""


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ([20, 400], True),
        (((20.0,), "400"), True),
        ([20, 401], False),
        ([400, 20], False),
        (20, False),
        ([20, 400, 0], False),
        ([20, float("nan")], False),
        ({20: 400}, False),
        (..., False),
    ],
)
def test_the_forms_of_an_answer_by_hand(answer, right):
    assert (fault(answer, "by_hand_01_2", [20, 400], 0, False) == "") == right


def solved(folder, wrong=(), more=()):
    """The assignment with the right answers in it, but for `wrong`, and then `more` cells."""
    notebook = json.loads((folder / assignment.NOTEBOOK).read_bytes())
    answers = json.loads((folder / assignment.KEY).read_bytes())["answers"]
    cells = []
    for cell in notebook["cells"]:
        cells.append(cell)
        for name, value in answers.items():
            if name not in wrong and re.search(
                rf"^({name} =|def {name}\()", "".join(cell["source"]), re.M
            ):
                code = solutions.SOLUTIONS[name] if value is None else f"{name} = {value}"
                cells.append({"cell_type": "code", "source": code})
    cells += [{"cell_type": "code", "source": code} for code in more]
    return json.dumps(notebook | {"cells": cells}).encode()


def marked(folder, files, seconds=300):
    for name, content in files.items():
        (folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "in" / name).write_bytes(content)
    marking.mark(folder, folder / "in", None, seconds)
    with (folder / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_every_exercise_can_be_set_and_its_printed_answer_gets_the_mark(tmp_path):
    assignment.make(chapters.names(), tmp_path, 1, chinese=False)
    text = (tmp_path / assignment.NOTEBOOK).read_text("utf-8")
    assert "<details" not in text
    assert ".ipynb)" not in text
    (row,) = marked(tmp_path, {"all.ipynb": solved(tmp_path)}, 600).values()
    assert (row["not marked"], row["feedback"]) == ("", "")
    assert row["total"] == row["out of"] == str(len(solutions.CELLS) + len(QUESTIONS))


def test_a_class_with_wrong_and_broken_submissions(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET_TOKEN", "1")
    assignment.make(["4", "nbs/04_attention.ipynb"], tmp_path, 7, chinese=False)
    more = ["import os; os.chdir('/'); os.environ['SECRET_TOKEN']", "by_hand_04_1 = [9, 9]"]
    rows = marked(
        tmp_path,
        {
            "李 明/Homework.IPYNB": b"\xef\xbb\xbf" + solved(tmp_path, ["mix_values"], more),
            "李 明/.ipynb_checkpoints/Homework-checkpoint.ipynb": b"",
            "=1+1.ipynb": solved(tmp_path, more=["import os; os._exit(1)"]),
            "007": b"%PDF-1.7 \xff",
            "list.ipynb": b"[]",
        },
    )
    partial, crashed = rows.pop("李 明/Homework.IPYNB"), rows.pop("'=1+1.ipynb")
    assert [partial[name] for name in ("total", "my_attention", "mix_values")] == ["2", "1", "0"]
    for said in ("KeyError: 'SECRET_TOKEN'", "yours is (9, 9)", "mix_values: Not yet"):
        assert said in partial["feedback"]
    assert (crashed["total"], "Kernel died" in crashed["not marked"]) == ("0", True)
    assert sorted(rows) == ["'007", "list.ipynb"]
    assert all("not a notebook" in row["not marked"] for row in rows.values())
    with pytest.raises(SystemExit, match="your corrections"):
        marking.mark(tmp_path, tmp_path / "in", None, 1)


@pytest.mark.slow
def test_a_class_of_thirty_gets_the_marks_that_it_earned(tmp_path):
    assignment.make(["04", "05"], tmp_path, 3, chinese=False)
    names = list(json.loads((tmp_path / assignment.KEY).read_bytes())["answers"])
    mistakes = {  # no other answer calls any of these
        "by_hand_04_1": "by_hand_04_1 = [1, 1]",
        "by_hand_05_1": "by_hand_05_1 = 'no idea'",
        "mix_values": "def mix_values(*given): return given[0]",
        "attend_to_past": "def attend_to_past(*given): raise ValueError",
        "window_mask": "def window_mask(n, *more): return torch.ones(n, n).bool()",
    }
    files, missed, rng = {}, {}, random.Random(0)
    for i in range(8):
        wrong, left = rng.sample(list(mistakes), 1 + i % 3), rng.sample(list(mistakes), 1 + i % 5)
        files[f"right {i}.ipynb"] = solved(tmp_path)
        files[f"wrong {i}.ipynb"] = solved(tmp_path, more=[mistakes[name] for name in wrong])
        files[f"partial {i}.ipynb"] = solved(tmp_path, left)
        missed |= {f"right {i}.ipynb": [], f"wrong {i}.ipynb": wrong, f"partial {i}.ipynb": left}
    broken = {
        "endless.ipynb": (solved(tmp_path, more=["while True: pass"]), "had not ended"),
        "crash.ipynb": (solved(tmp_path, more=["import os; os.abort()"]), "Kernel died"),
        "greedy.ipynb": (solved(tmp_path, more=["x = torch.ones(10**9); x.cumsum(0)"]), "memory"),
        "cut short.ipynb": (solved(tmp_path)[:999], "not a notebook"),
        "empty.ipynb": (b"", "not a notebook"),
        "essay.pdf": (b"%PDF-1.7 \xff", "not a notebook"),
    }
    rows = marked(tmp_path, files | {name: data for name, (data, _) in broken.items()}, 60)
    assert len(rows) == 30
    for file, lost in missed.items():
        assert {name for name in names if rows[file][name] == "0"} == set(lost), file
        assert all(f"{name}: " in rows[file]["feedback"] for name in lost)
        assert rows[file]["total"] == str(len(names) - len(lost))
    for file, (_, reason) in broken.items():
        assert (rows[file]["total"], reason in rows[file]["not marked"]) == ("0", True), file


@pytest.mark.parametrize(("limit", "said"), [("seconds", "had not ended"), ("memory", "of memory")])
def test_a_submission_past_a_limit_is_stopped_with_all_that_it_started(
    tmp_path, monkeypatch, limit, said
):
    assignment.make(["01"], tmp_path, 1, chinese=False)
    monkeypatch.setattr(marking, "GIGABYTES", 1.5)
    code = f"held = b'x' * {15 * 10**8 if limit == 'memory' else 0}\nwhile True: pass"
    before = set(psutil.pids())
    endless = json.dumps({"cells": [{"cell_type": "code", "source": code}]})
    (row,) = marked(
        tmp_path, {"a.ipynb": endless.encode()}, 8 if limit == "seconds" else 99
    ).values()
    assert said in row["not marked"]
    time.sleep(0.5)
    new = [p for p in psutil.process_iter(["cwd"]) if p.pid not in before]
    assert [p for p in new if "(deleted)" in (p.info["cwd"] or "")] == []


def test_a_machine_that_cannot_mark_gives_nobody_a_zero(tmp_path, monkeypatch):
    assignment.make(["01"], tmp_path, 1, chinese=False)
    (tmp_path / "otter.py").write_text("raise OSError('a broken installation')")
    monkeypatch.setattr(marking, "ROOT", f"{tmp_path}{os.pathsep}{marking.ROOT}")
    with pytest.raises(SystemExit, match=r"Nothing was marked.*a broken installation"):
        marked(tmp_path, {"a.ipynb": solved(tmp_path)})
    assert not (tmp_path / "marks.csv").exists()


def test_bad_requests_are_refused_and_no_key_is_lost(tmp_path):
    for wanted, message in [("99", "no chapter '99'"), ("masks", "no chapter"), ("00", "no exer")]:
        with pytest.raises(SystemExit, match=message):
            assignment.make([wanted], tmp_path, 1, chinese=False)
    with pytest.raises(SystemExit, match="no assignment"):
        marking.mark(tmp_path, tmp_path, None, 1)
    assignment.make(["01"], tmp_path, None, chinese=False)
    with pytest.raises(SystemExit, match="key would be lost"):
        assignment.make(["02"], tmp_path, 1, chinese=False)
    with pytest.raises(SystemExit, match="has no files"):
        marking.mark(tmp_path, tmp_path / "missing", None, 1)
