import csv
from pathlib import Path

import numpy as np
import pytest

import aigym
from aigym import AgentError, UsageError
from aigym_agents.fitting import Prior, fit, read_subjects, simulate
from aigym_agents.fitting.recovery import recover_models, recover_precision
from aigym_agents.papers.report import Report
from aigym_agents.papers.structure.recovery import add_to

ROW = "1,tool,house,face,centre right,house,1"
HEADER = "subject,trial,left,centre,right,reveals,answer,correct\n"


class Counts:
    """Prefers what it has most often seen done."""

    def __init__(self, briefing):
        self.counts = np.zeros(briefing.action_space.n)

    def reset(self, observation, rng): ...

    def act(self):
        raise AssertionError("fitting never calls act")

    def observe(self, action, observation, reward):
        self.counts[action] += 1

    def action_values(self):
        return np.log1p(self.counts)


def short(**settings):
    return aigym.get_task("rule").with_settings(**settings)


@pytest.mark.parametrize("form", [None, "experiment-1"])
def test_groups_of_16_recover_the_generating_model(form):
    for generator, found in recover_models(form=form).items():
        assert found.groups["all"].selection.protected[found.agents.index(generator)] >= 0.9


def test_precision_is_recovered_under_a_wide_prior():
    true = np.repeat([0.5, 1, 3], 8)
    found = recover_precision("aif-pl", true, prior=Prior(variance=1))
    assert np.log(found / true).reshape(3, 8).mean(axis=1) == pytest.approx([0] * 3, abs=0.2)


def test_any_agent_is_replayed_afresh_in_each_block():
    (subject,) = simulate("aif", 1, task=short(trials=5, blocks=2))
    expected = 0
    for block in subject.blocks:
        counts = np.ones(6)
        for step in block.steps:
            expected += np.log(counts[step.action] / counts.sum())
            counts[step.action] += 1
    found = fit([subject], {"mine": Counts}, prior=Prior(variance=1e-6))
    assert (found.agents, found.log_evidence[0, 0]) == (["mine"], pytest.approx(expected, abs=1e-3))
    alone = [fit([subject], Counts, block=n, prior=Prior(variance=1e-6)) for n in (1, 2)]
    assert sum(each.log_evidence[0, 0] for each in alone) == pytest.approx(expected, abs=1e-3)


def test_evidence_parts_ways_just_after_an_adoption():
    (subject,) = simulate("aif-bmr", 1, precision=512)
    ((block, trial, hypothesis),) = fit([subject]).subjects[0].adoptions["aif-bmr"]
    assert (block, len(hypothesis)) == ("1", 3)
    whole = subject.blocks[0]
    for trials, adopted, tied in ((trial - 1, 0, True), (trial, 1, True), (trial + 1, 1, False)):
        steps = whole.steps[: whole.trial_ends[trials - 1] + 1]
        subject.blocks[0] = type(whole)("1", whole.task, whole.first, steps)
        (found,) = fit([subject], ["aif-pl", "aif-bmr"]).subjects
        assert (len(found.adoptions["aif-bmr"]), len(found.best) == 2) == (adopted, tied)


def test_subjects_are_grouped_by_discovery():
    found = fit(simulate("aif-bmr", 3, precision=8) + simulate("aif", 2))
    sizes = {name: group.size for name, group in found.groups.items()}
    assert sizes == {"all": 5, "discovered": 3, "not discovered": 2}
    assert found.groups["discovered"].log_evidence == pytest.approx(found.log_evidence[:3].sum(0))


@pytest.mark.parametrize(("task", "length"), [("rooms", {"visits": 30}), ("geocaching", {})])
def test_other_tasks_go_through_a_file(tmp_path, task, length):
    task, path = aigym.get_task(task).with_settings(**length), tmp_path / "steps.csv"
    simulated = simulate("aif-pl", 1, task=task, out=path)
    found = fit(path)
    assert np.array_equal(found.log_evidence, fit(simulated).log_evidence)
    assert (found.subjects[0].best, list(found.groups)) == (["aif-pl"], ["all"])
    with pytest.raises(UsageError, match="one task at a time"):
        fit(read_subjects(path) + simulate("aif", 1))


@pytest.mark.parametrize("values", [[np.nan] * 6, [-np.inf] * 6, [0.0] * 5, 0.0])
def test_unusable_action_values_name_the_agent_subject_and_step(values):
    broken = type("Broken", (Counts,), {"action_values": lambda self: values})
    with pytest.raises(AgentError, match=r"Broken failed .* aif 0-1', block 1, step 1"):
        fit(simulate("aif", 1), broken)


def test_names_stay_text_in_every_output(cli):
    names = ["007", "1e3", "NA", "=cmd()", "[bold]x[/y]", "$\\nothing$", "李", "a,b"]
    Path("lab.csv").write_text(HEADER + "".join(f'"{name}",{ROW}\n' for name in names), "utf-8")
    status, out, err = cli("fit", "lab.csv")
    assert (status, err) == (0, "")
    assert all(name in out for name in names) and "tied best" in out
    folder = Path("aigym-fit/lab-1")
    rows = list(csv.DictReader((folder / "subjects.csv").read_text("utf-8").splitlines()))
    assert [row["subject"] for row in rows[::3]] == [name.replace("=", "'=") for name in names]
    assert len(list(folder.glob("*.png"))) == len(list(folder.glob("*.csv"))) == 3


def test_the_command_takes_an_agent_from_the_working_folder_and_prints_warnings(cli):
    Path("lab.csv").write_text(f"{HEADER}a,{ROW}\na,3{ROW[1:]}\n")
    Path("flat_agent.py").write_text(
        "class Flat:\n"
        "    __init__ = reset = act = observe = lambda *given: None\n"
        "    action_values = lambda self: [0] * 6\n"
    )
    status, _, err = cli("fit", "lab.csv", "--agent", "flat_agent:Flat", "--out", "flat")
    assert (status, "warning: lab.csv, line 3, column trial" in err) == (0, True)
    (row,) = csv.DictReader(Path("flat/subjects.csv").read_text().splitlines())
    assert float(row["log_evidence"]) == pytest.approx(-6 * np.log(6))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "not a file"),
        (["subjects.csv"], "also at"),
        (["--out", "."], "never overwrites"),
        (["--agent", "oracle"], "no action_values"),
        (["--agent", "aif", "--agent", "aif"], "Two agents"),
        (["--form", "experiment1"], "Did you mean 'experiment-1'"),
        (["--block", "2"], "Unknown block of 'a'"),
        (["--prior-variance", "0"], "variance must be"),
    ],
)
def test_a_mistake_gives_one_line_and_no_file(cli, arguments, message):
    Path("subjects.csv").write_text(f"{HEADER}a,{ROW}\n")
    status, _, err = cli("fit", "subjects.csv", *arguments)
    assert (status, message in err, err.count("\n")) == (2, True, 1)
    assert [path.name for path in Path().iterdir()] == ["subjects.csv"]


def test_recovery_and_people_join_a_report(tmp_path):
    report = Report("Title", "Source", tmp_path)
    add_to(report, quick=True)
    text = report.write().read_text("utf-8")
    assert "| 16 people who discovered the rules, published | 73.2 | 81.8 | 87.9 |" in text
    assert len(report.claims) == 5 and (tmp_path / "precision-recovery.png").exists()
