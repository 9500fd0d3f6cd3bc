import warnings

import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aigym
from aigym import UsageError
from aigym.envs.rule.settings import FORMS, IMAGES, SLOTS
from aigym.harness.job import Job
from aigym_agents.fitting import DataWarning, Prior, fit, read_subjects, simulate, table

CLEAN = """subject,trial,left,centre,right,reveals,answer,correct
s01,1,tool,house,face,centre right,house,1
s01,2,face,tool,house,,house,0
s01,3,house,tool,face,centre left,house,1
007,1,tool,face,house,left left centre right right,house,1
"""
HEADER, *BODY = CLEAN.splitlines(keepends=True)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "data.csv"

    def read(content, form=None, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with warnings.catch_warnings(action="error"):
            return plain(read_subjects(path, form, **options))

    return read


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    path = tmp_path_factory.mktemp("steps") / "steps.csv"
    simulate("aif", 2, task=aigym.get_task("rule").with_settings(trials=2), out=path)
    return path.read_text()


def plain(subjects):
    return {
        subject.name.lower(): [(b.label, repr([b.first, *b.steps])) for b in subject.blocks]
        for subject in subjects
    }


def with_blocks(*labels):
    return "block," + HEADER + "".join(f"{a},{b}" for a, b in zip(labels, BODY, strict=True))


SAVINGS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "mark": lambda text: "\ufeff" + text,
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "capitals": lambda text: text.title().replace("Trials", "trials").replace("Blocks", "blocks"),
    "center": lambda text: text.replace("centre", "center"),
    "spaces": lambda text: text.replace(",", " , ").replace("\n", "\xa0\n "),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "title": lambda text: 'Study 2; pilot, "final"\nSubject,count\n\n' + text,
    "spare columns": lambda text: text.replace("\n", ",,\n"),
    "index column": lambda text: "," + text.strip().replace("\n", "\n0,"),
    "joined files": lambda text: text + text.splitlines()[0],
    "reversed": lambda text: "\n".join([text.split("\n")[0], *text.split("\n")[:0:-1]]),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, steps, saving):
    for clean in (CLEAN, steps.replace('"{""trials"": 2, ""blocks"": 1}"', '{"trials": 2}')):
        assert read(SAVINGS[saving](clean)) == read(clean)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("centre right,", '"centre, right",'),
        ("centre right,", "C>R,"),
        ("centre right,", "\"['centre', 'right']\","),
        (",,", ",none,"),
        (",1\n", ",TRUE\n"),
        (",0\n", ",0.0\n"),
        ("s01,2", "S01,2.0"),
    ],
)
def test_cells_as_people_type_them(read, clean, typed):
    assert read(CLEAN.replace(clean, typed)) == read(CLEAN)


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("face,tool,house", "face,tool,face", "line 3, column right: face is in two slots"),
        ("face,tool,house", "face,toll,house", "line 3, column centre: expected tool, house or"),
        ("centre left", "2", "line 4, column reveals: expected the slots"),
        ("centre left", "?", "line 4, column reveals: expected the slots"),
        ("left left", "left left left", "line 5, column reveals: 6 reveals"),
        (",house,0", ",,1", "line 3, column answer: there is no answer, but .* correct"),
        (",house,0", ",house,2", "line 3, column correct: expected 1 or 0"),
        (",house,0", ",house", "line 3, column correct: .* an empty cell"),
        ("s01,3", "s01,1", "line 4, column trial: trial 1 is also at .*line 2.*block column"),
        ("s01,3", "s01,2.5", "line 4, column trial: expected a whole number"),
        ("s01,3", ",3", "line 4, column subject"),
        ("s01,3", '"s01,3', "line 4: a double quote is not closed"),
        ("centre left", "centre,left", "line 4: 9 cells under 8 headings"),
        ("answer", "response", "no column answer"),
        ("correct", "correct,LEFT", "two columns are named 'left'"),
        (
            "subject",
            "subjID",
            "no column subject. Line 1 has 'subjid', .* --column subject=HEADING",
        ),
        (
            "s01,3",
            's01,"3,000"',
            "line 4, column trial: expected a whole number, with no separator",
        ),
        ("".join(BODY), "", "no rows"),
    ],
)
def test_an_impossible_trial_is_refused_with_its_place(read, clean, typed, message):
    with pytest.raises(UsageError, match=message):
        read(CLEAN.replace(clean, typed))


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("s01,3", "s01,5", "line 4, column trial: trial 5 follows 2"),
        ("house,0", "house,1", "line 4, column correct: no one rule"),
        ("007,1", "s01,4,,,,,,\n007,1", "line 5, column trial: trial 4 has only empty cells"),
        ("007,1", "s02,,,,,,,\n007,1", "line 5, column subject: 's02' has no trial, and is left"),
        ("left left centre right right", "", "line 5, column reveals: '007' revealed nothing"),
    ],
)
def test_a_doubtful_trial_brings_a_warning(read, clean, typed, message):
    with pytest.raises(DataWarning, match=message):
        read(CLEAN.replace(clean, typed))


def test_what_software_adds_around_the_trials_changes_nothing(read):
    page = '"<p>Welcome, all;\n' + "x" * 200_000 + '</p>"'
    lines = [f"Participant Private ID,{HEADER.strip()},note,note".replace(",subject", ",Subject")]
    lines.append(f"s01,maths,,,,,,,,{page},")
    for row in BODY:
        name, trial, *cells = row.strip().split(",")
        lines.append(f"{name},maths,{trial},NA,NA,NA,NA,NA,0,fixation,+")
        lines.append(f"{name},maths,{trial},{','.join(cells[:3])},,,,stimulus,")
        lines.append(f"{name},maths,{trial},{','.join(cells)},caf\xe9,")
    export = "\r\n".join([*lines, ",END OF FILE"]).encode("cp1252")
    assert read(export, columns={"Subject": "participant private id"}) == read(CLEAN)


def test_a_data_frame_reads_as_its_file(read):
    frame = pandas.DataFrame([row.strip().split(",") for row in BODY], columns=HEADER.split(","))
    frame = frame.astype({"trial": float}).assign(reveals=frame["reveals"].str.split())
    assert plain(read_subjects(frame)) == read(CLEAN)
    assert plain(read_subjects([frame.set_index(["subject", "trial"])])) == read(CLEAN)
    with pytest.raises(UsageError, match="files, pandas data frames or subjects, not a dict"):
        fit(frame.to_dict())


@pytest.mark.parametrize("typed", [",,", ",NA,NA", ",none,0", ",timeout,FALSE"])
def test_a_missed_trial_has_its_reveals_and_no_choice_of_answer(tmp_path, typed):
    path = tmp_path / "data.csv"
    path.write_text(HEADER + BODY[0] + BODY[2].replace("3", "2").replace(",house,1", typed))
    found = fit(path, "aif", free=())
    ((subject,), (block,)) = found.subjects, found.data[0].blocks
    assert (subject.choices, subject.missed, block.correct) == (5, 1, [True, False])
    assert subject.chance == pytest.approx(-5 * np.log(6))


@pytest.mark.parametrize(
    ("typed", "read_as"),
    [
        *((typed, 1200.5) for typed in ("1200,5", "1,200.5", "1.200,5", "1\xa0200,5")),
        *((typed, typed) for typed in ("1,200", "12:30:01.5")),
    ],
)
def test_a_time_is_a_number_only_where_that_is_certain(tmp_path, typed, read_as):
    path = tmp_path / "data.csv"
    path.write_text(f'RT,{HEADER}"{typed}",{BODY[0]}', "utf-8")
    assert read_subjects(path)[0].blocks[0].times[0] == {"rt": read_as}


def test_blocks_are_all_numbers_or_all_names(read):
    labels = lambda *given: [label for label, _ in read(with_blocks(*given))["s01"]]  # noqa: E731
    assert labels(10, "10.0", 2, 1) == ["2", "10"]
    assert labels("A", "a", "B", "A") == ["a", "b"]
    with pytest.raises(UsageError, match="line 3, column block"):
        labels(1, "n/a", 1, 1)


def test_a_form_refuses_what_it_does_not_allow(read):
    assert len(read(CLEAN, "experiment-1")) == 2
    with pytest.raises(UsageError, match="line 5, column reveals: 5 reveals"):
        read(CLEAN, "experiment-2")
    with pytest.raises(UsageError, match=r"line 2, column correct: .* makes tool the right"):
        read(with_blocks(2, 2, 2, 1), "experiment-1")
    with pytest.raises(UsageError, match="line 5, column block"):
        read(with_blocks(1, 1, 1, 4), "experiment-1")


def test_trials_give_the_observations_of_the_game_that_they_describe(read, tmp_path):
    episode = Job("reference", aigym.get_task("rule").with_settings(**FORMS["experiment-1"])).play(
        5
    )
    lines, reveals = [HEADER], []
    for state, action, reward in zip(
        episode.states, episode.actions, episode.rewards, strict=False
    ):
        if action < 3:
            reveals.append(SLOTS[action])
            continue
        images = ",".join(IMAGES[image] for image in state["images"])
        lines.append(f"a,{len(lines)},{images},{' '.join(reveals)},{IMAGES[action - 3]},{reward}\n")
        reveals = []
    game = "1,a,rule," + '"{""blocks"":3,""rule"":""LCR RLC RCL"",""reveals"":5}",5'
    rows = [f"{game},{n + 1},{a},{episode.rewards[n]}" for n, a in enumerate(episode.actions)]
    steps = ["format,subject,task,settings,seed,step,action,reward", f"{game},0,,", *rows]
    assert read("".join(lines), "experiment-1") == read("\n".join(steps), "experiment-1")
    from_0 = [line.replace(f"a,{n + 1},", f"a,{n},") for n, line in enumerate(lines[1:])]
    assert read("".join([HEADER, *from_0]), "experiment-1") == read("".join(lines), "experiment-1")


@pytest.mark.parametrize(
    ("line", "column", "typed", "message"),
    [
        (3, "format", "2", "expected 1"),
        (3, "action", "jump", "expected one of reveal left"),
        (3, "reward", "5", "as this seed and these actions give"),
        (3, "where", "7", "as this seed and these actions give"),
        (3, "step", "0", "also at"),
        (3, "task", "hazard-team", "several players"),
        (3, "settings", "[]", "JSON object"),
        (3, "settings", '{"world": "os:system"}', "Unknown setting"),
    ],
)
def test_an_impossible_step_is_refused_with_its_place(read, steps, line, column, typed, message):
    rows = [row.split(",") for row in steps.replace(', ""blocks"": 1', "").splitlines()]
    changed = rows[1:] if column in ("task", "settings") else [rows[line - 1]]
    for row in changed:
        row[rows[0].index(column)] = typed
    with pytest.raises(UsageError, match=f"line [2{line}], column {column}: .*{message}"):
        read("\n".join(map(",".join, rows)))


def test_a_missing_step_and_an_empty_game_are_refused(read, steps):
    lines = steps.splitlines()
    with pytest.raises(UsageError, match=r"line 3, column step: step 1 .* is missing"):
        read("\n".join(lines[:2] + lines[3:]))
    with pytest.raises(UsageError, match="took no step"):
        read("\n".join(lines[:2]))


def test_what_is_no_table_of_text_is_named(read, monkeypatch):
    with pytest.raises(UsageError, match="line 5: not UTF-8"):
        read(CLEAN.replace("007", "Zoë").encode("cp1252"))
    with pytest.raises(UsageError, match="Save the table as CSV"):
        read(b"PK\x03\x04rest")
    monkeypatch.setattr(table, "MAX_LINES", 4)
    with pytest.raises(UsageError, match="limit of 4 lines"):
        read(CLEAN)


@settings(max_examples=300)
@given(st.booleans(), st.floats(0, 1), st.integers(0, 12), st.text('",;\n\r\0 -.e19{}') | st.text())
def test_damage_gives_one_line_or_a_reading(read, steps, of_steps, place, length, noise):
    text = steps if of_steps else CLEAN
    at = int(place * len(text))
    try:
        assert read(text[:at] + noise + text[at + length :])
    except (UsageError, DataWarning) as error:
        assert "data.csv" in str(error) and "\n" not in str(error)


@given(st.binary())
def test_arbitrary_bytes_are_refused(read, content):
    with pytest.raises(UsageError):
        read(content)


def table_of(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def nodes_of(subject, first=1):
    """The small maze's colours are its nodes. A bump leaves no row."""
    (block,) = subject.blocks
    rows = [[block.first["colour"] + first, 0]]
    for _, seen, reward in block.steps:
        if seen["colour"] + first != rows[-1][0]:
            rows.append([seen["colour"] + first, int(reward)])
    return [(subject.name, "day 1", step, *row) for step, row in enumerate(rows)]


NODES = "subject,session,step,node,reward"
WALK = table_of(
    NODES, [("m1", 1, n, *row) for n, row in enumerate([(1, 0), (2, 1), (3, 0), (6, 0)])]
)


def test_precision_comes_back_from_steps_and_from_nodes(tmp_path):
    steps, nodes = tmp_path / "steps.csv", tmp_path / "nodes.csv"
    subjects = simulate(
        "shai-k", 3, task="abcd,layout=small,block_steps=2000", precision=3, out=steps
    )
    nodes.write_text(table_of(NODES, [row for each in subjects for row in nodes_of(each)]))
    for path in (steps, nodes):
        found = fit(path, ["random-goals", "shai-k"])
        precisions = [subject.posteriors["shai-k"].precision for subject in found.subjects]
        assert np.median(precisions) == pytest.approx(3, rel=0.25)
        assert [subject.best for subject in found.subjects] == [["shai-k"]] * 3


def test_a_walk_is_a_choice_among_legal_moves(tmp_path):
    path = tmp_path / "walk.csv"
    path.write_text(WALK)
    found = fit(path, free={"precision": Prior(-10, 1e-6)})
    assert [step.action for step in found.data[0].blocks[0].steps] == [1, 1, 2]
    assert found.subjects[0].chance == pytest.approx(-np.log(2 * 3 * 2))
    assert found.log_evidence[0] == pytest.approx([-np.log(12)] * 3, abs=1e-3)


def test_nodes_count_from_0_or_1_and_a_repeat_is_one_visit(read, tmp_path):
    (subject,) = simulate("shai-k", 1, task="abcd,layout=small,block_steps=40", precision=9)
    assert read(table_of(NODES, nodes_of(subject, 0))) == read(table_of(NODES, nodes_of(subject)))
    path = tmp_path / "frames.csv"
    path.write_text(table_of(NODES, [("m1", 1, n, *r) for n, r in enumerate(FRAMES)]))
    with pytest.warns(DataWarning, match="line 4, column node: 1 rows of this session repeat"):
        assert plain(read_subjects(path)) == read(WALK)


FRAMES = [(1, ""), (2, ""), (2, 1), (3, ""), (6, "")]


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("3,6,0", "3,8,0", "line 5, column node: no move leads from node 3 to node 8.*--task"),
        ("3,6,0", "3,60,0", "line 5, column node: expected a node from 1 to 9"),
        ("3,6,0", "3,6,", "line 5, column reward: expected 1 or 0"),
        ("3,6,0", "2,6,0", "line 5, column step: step 2 is also at"),
        ("\nm1,1,2,3,0\nm1,1,3,6,0", "", "whether they count from 0 or from 1"),
    ],
)
def test_an_impossible_walk_is_refused_with_its_place(read, clean, typed, message):
    with pytest.raises(UsageError, match=message):
        read(WALK.replace(clean, typed))


@pytest.mark.parametrize(
    ("task", "header"),
    [
        ("rooms,visits=6", "subject,visit,step,color,action,reward"),
        ("geocaching,steps=60", "subject,step,cell,hint,action,reward"),
        ("abcd,blocks=2,block_steps=30", "subject,block,step,node,reward"),
    ],
)
def test_a_table_with_no_seed_gives_the_observations_of_its_game(tmp_path, task, header):
    job, seen = Job("reference", task), []
    game, rows = job.play(2), []
    seen.append(job.env.reset(seed=2)[0])
    seen += [job.env.step(action)[0] for action in game.actions]
    names = ["", *(job.briefing.action_names[action] for action in game.actions)]
    for n, (state, name, paid) in enumerate(
        zip(game.states, names, [0, *game.rewards], strict=True)
    ):
        if task.startswith("geocaching"):
            rows.append(("a", n, state["cell"], state["hint"], name, paid))
        elif task.startswith("abcd"):
            rows.append(("a", int(n > 30), n, state["tile"], paid))
        elif n:
            rows.append(("a", (n - 1) // 4, (n - 1) % 4, seen[n - 1]["colour"], name, paid))
    path = tmp_path / "lab.csv"
    path.write_text(table_of(header, rows))
    (block,) = read_subjects(path, task=task.split(",")[0])[0].blocks
    read = [block.first, *(step.observation for step in block.steps)]
    assert game.rewards.any() and [step.reward for step in block.steps] == game.rewards.tolist()
    np.testing.assert_equal(read[:-1], seen[:-1])  # a table ends before the next room shows
