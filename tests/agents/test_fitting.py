import csv
import functools
from pathlib import Path

import numpy as np
import pytest

import aigym
from aigym import AgentError, UsageError
from aigym_agents.fitting import (
    Between,
    ConvergenceWarning,
    Prior,
    fit,
    integration,
    procedure,
    read_subjects,
    recover,
    simulate,
)
from aigym_agents.fitting.recovery import recover_models, recover_precision
from aigym_agents.papers.report import Report
from aigym_agents.papers.structure.recovery import add_to
from aigym_agents.schemas.variants import SHAI_K_MOGL
from aigym_agents.structure import rule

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
    fixed = {"precision": Prior(variance=1e-6)}
    found = fit([subject], {"mine": Counts}, free=fixed)
    assert (found.agents, found.log_evidence[0, 0]) == (["mine"], pytest.approx(expected, abs=1e-3))
    alone = [fit([subject], Counts, block=n, free=fixed) for n in (1, 2)]
    assert sum(each.log_evidence[0, 0] for each in alone) == pytest.approx(expected, abs=1e-3)


def test_evidence_parts_ways_just_after_an_adoption():
    (subject,) = simulate("aif-bmr", 1, precision=512)
    ((block, trial, hypothesis),) = fit([subject], free=()).subjects[0].adoptions["aif-bmr"]
    assert (block, len(hypothesis)) == ("1", 3)
    whole = subject.blocks[0]
    for trials, adopted, tied in ((trial - 1, 0, True), (trial, 1, True), (trial + 1, 1, False)):
        steps = whole.steps[: whole.trial_ends[trials - 1] + 1]
        subject.blocks[0] = type(whole)("1", whole.task, whole.first, steps)
        (found,) = fit([subject], ["aif-pl", "aif-bmr"], free=()).subjects
        assert (len(found.adoptions["aif-bmr"]), len(found.best) == 2) == (adopted, tied)


def test_subjects_are_grouped_by_discovery():
    found = fit(simulate("aif-bmr", 3, precision=8) + simulate("aif", 2), free=())
    sizes = {name: group.size for name, group in found.groups.items()}
    assert sizes == {"all": 5, "discovered": 3, "not discovered": 2}
    assert found.groups["discovered"].log_evidence == pytest.approx(found.log_evidence[:3].sum(0))


@pytest.mark.parametrize(("task", "length"), [("rooms", {"visits": 30}), ("geocaching", {})])
def test_other_tasks_go_through_a_file(tmp_path, task, length):
    task, path = aigym.get_task(task).with_settings(**length), tmp_path / "steps.csv"
    simulated = simulate("aif-pl", 1, task=task, out=path)
    found = fit(path, free=())
    assert np.array_equal(found.log_evidence, fit(simulated, free=()).log_evidence)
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
    status, out, err = cli("fit", "lab.csv", "--figures", "SVG", "--free", "lapse")
    assert (status, err) == (0, "")
    assert all(name in out for name in names) and "tied best" in out
    folder = Path("aigym-fit/lab-1")
    rows = list(csv.DictReader((folder / "subjects.csv").read_text("utf-8").splitlines()))
    assert [row["subject"] for row in rows[::3]] == [name.replace("=", "'=") for name in names]
    assert len(list(folder.glob("*.svg"))) == len(list(folder.glob("*.csv"))) == 5
    assert "$\\nothing$" in (folder / "evidence.svg").read_text("utf-8")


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
        (["--free", "learning_rat"], "Did you mean 'learning_rate'"),
        (["--free", "lapse=0.1"], "NAME=LOW..HIGH"),
        (["--free", "lapse=0.1..2"], "strictly between 0 and 1"),
        (["--free", "learning_rate", "--agent", "aif"], "turns it off"),
        (["--free", "precision=1..2", "--prior-mean", "1"], "two priors"),
        (["--column", "subject"], "NAME=HEADING"),
        (["--column", "subjet=trial"], "Did you mean 'subject'"),
        (["--column", "session=day"], "Unknown heading of subjects.csv: 'day'"),
        (["--figures", "eps"], "png, svg, pdf"),
    ],
)
def test_a_mistake_gives_one_line_and_no_file(cli, arguments, message):
    Path("subjects.csv").write_text(f"{HEADER}a,{ROW}\n")
    status, _, err = cli("fit", "subjects.csv", *arguments)
    assert (status, message in err, err.count("\n")) == (2, True, 1)
    assert [path.name for path in Path().iterdir()] == ["subjects.csv"]


def test_recovery_and_people_join_a_report(tmp_path):
    report = Report("Title", "Source", tmp_path, "quick")
    add_to(report)
    text = report.write("pdf").read_text("utf-8")
    assert "| 16 people who discovered the rules, published | 73.2 | 81.8 | 87.9 |" in text
    assert len(report.claims) == 5 and (tmp_path / "precision-recovery.png").exists()
    assert (tmp_path / "precision-recovery.pdf").read_bytes().startswith(b"%PDF")
    (axes,) = report.figures["precision-recovery"].axes
    assert not axes.get_legend().get_window_extent().overlaps(axes.bbox)


class Delta(Counts):
    """Learns the worth of each action by a delta rule."""

    def __init__(self, briefing, learning_rate=0.3, unused=2.0, memory: int = 3):
        self.worth, self.rate = np.zeros(briefing.action_space.n), learning_rate

    def observe(self, action, observation, reward):
        self.worth[action] += self.rate * (3 * reward - 1 - self.worth[action])

    def action_values(self):
        return self.worth

    def regressors(self):
        return {"best_worth": self.worth.max()}


def medians(found, agent):
    fitted = [subject.posteriors[agent].values for subject in found.subjects]
    return {name: np.median([values[name] for values in fitted]) for name in fitted[0]}


def test_a_slow_learner_who_lapses_is_recognised():
    slow = functools.partial(rule.AIF_PL, learning_rate=0.1)
    subjects = simulate(slow, 3, task=short(trials=100), precision=4, lapse=0.1)
    found = fit(subjects, ["aif", "aif-pl"], jobs=1)
    assert [subject.best for subject in found.subjects] == [["aif-pl"]] * 3
    expected = {"precision": 4, "lapse": 0.1, "learning_rate": 0.1}
    assert medians(found, "aif-pl") == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("form", [None, "experiment-2"])
def test_a_partial_that_repeats_a_default_is_the_same_model(form):
    subjects = simulate("aif-pl", 1, task=None if form else short(trials=6), form=form)
    agents = {"named": "aif-pl", "partial": functools.partial(rule.AIF_PL, learning_rate=1.0)}
    ((named, partial),) = fit(subjects, agents, form=form).log_evidence
    assert named == partial


def test_which_parameters_are_free():
    def free(agent, task="rule", form=None, **options):
        subjects = simulate(Counts, 1, task=None if form else task, form=form)
        (model,) = procedure.candidates(agent, subjects[0].blocks[0].task, form, **options).values()
        return {each.name: each for each in model.parameters}

    slow = functools.partial(rule.AIF_PL, learning_rate=0.1)
    assert list(free("aif-pl")) == list(free(Delta)) == ["precision", "lapse", "learning_rate"]
    assert list(free("aif")) == list(free(slow)) == ["precision", "lapse"]
    assert free(slow, free="learning_rate")["learning_rate"].value(1.96) == pytest.approx(1, 1e-3)
    assert [(p.mean, p.variance) for p in free("aif-pl", form="experiment-2").values()] == [
        (0, 1 / 32)
    ]
    chosen = free(Delta, free={"memory": None, "learning_rate": Between(0.2, 0.9)})
    assert (chosen["memory"].value(0.1), chosen["learning_rate"].value(9) < 1) == (3, True)
    assert chosen["learning_rate"].values(np.array([-1.96, 1.96])) == pytest.approx(
        [0.2, 0.9], 1e-3
    )


def test_a_setting_within_a_settings_object_can_be_free():
    task = aigym.get_task("abcd,layout=small")
    (model,) = procedure.candidates(SHAI_K_MOGL, task, None, "threshold").values()
    settings = model.job_for(task, {"threshold": -2.0, "precision": 9.0}).agent.settings
    assert (settings.threshold, settings.mixture, settings.precision) == (-2, True, 16)


def test_a_parameter_that_does_nothing_is_not_identified():
    (subject,) = fit(simulate(Delta, 1, precision=2), {"a": Delta}, free="unused").subjects
    estimates = subject.posteriors["a"].estimates
    assert [each.identified for each in estimates.values()] == [True, False]
    assert estimates["unused"][:3] == pytest.approx([2, 2 / 16, 2 * 16], rel=0.2)


def test_the_precision_of_a_subject_who_never_errs_is_not_identified():
    (subject,) = fit(simulate("aif", 1, precision=1e6), "aif").subjects
    _, low, _, identified = subject.posteriors["aif"].estimates["precision"]
    assert (low > 2, identified) == (True, False)


def test_a_fit_that_does_not_converge_is_marked_everywhere(cli, monkeypatch):
    monkeypatch.setattr(integration, "MAX_ITERATIONS", 1)
    simulate("aif-pl", 1, precision=3, out="game.csv")
    with pytest.warns(ConvergenceWarning, match="aif-pl did not converge on 'simulated"):
        fit("game.csv", "aif-pl", free=())
    status, out, err = cli("fit", "game.csv", "-a", "aif-pl", "--free", "lapse", "--out", "out")
    assert (status, "best?" in out, "did not converge" in err) == (0, True, True)
    for table, column, value in (("subjects", "converged", "0"), ("groups", "unconverged", "1")):
        assert (
            next(csv.DictReader(Path(f"out/{table}.csv").read_text().splitlines()))[column] == value
        )


def test_workers_give_the_same_fit(monkeypatch):
    class Local:
        __init__ = reset = act = observe = lambda *given: None

        def action_values(self):
            return np.arange(6)

    subjects, seen = simulate(Local, 4, task=short(trials=4)), []
    alone = fit(subjects, Local, free="lapse", jobs=1)
    monkeypatch.setattr(procedure, "_WORTH_WORKERS", 0)
    shared = fit(subjects, Local, free="lapse", jobs=2, progress=lambda *done: seen.append(done))
    assert np.array_equal(alone.log_evidence, shared.log_evidence)
    assert seen == [(done, 4) for done in range(5)]


def test_a_step_that_the_engine_never_saw_has_no_surprise():
    subjects = simulate("aif-open", 1, task="geocaching,steps=5")
    rows = fit(subjects, ["aif-open"], free=()).regressors()
    assert len(rows) == 5
    assert not any({"surprise", "count_information"} & row.keys() for row in rows)


def test_regressors_of_a_first_trial_are_those_worked_by_hand(tmp_path):
    path = tmp_path / "lab.csv"
    path.write_text(f"rt,{HEADER}1.5,a,{ROW}\nNA,a,2,tool,face,house,left,,\n")
    found = fit(path, {"aif-pl": "aif-pl", "delta": Delta}, free={"precision": Prior(0, 1e-6)})
    rows = found.regressors()
    centre, right, answer, _, missed, *others = rows
    assert [(row["trial"], row.get("rt")) for row in rows[:5]] == [(1, 1.5)] * 3 + [(2, None)] * 2
    third = np.log(3)
    assert [centre[key] for key in ("surprise", "state_information", "salience")] == pytest.approx(
        [third] * 3
    )
    assert (right["surprise"], right["state_information"]) == pytest.approx((third, 0), abs=1e-9)
    assert (answer["surprise"], answer["utility"]) == pytest.approx((third, 2 / 3 - 4 * 2 / 3))
    assert right["novelty"] == pytest.approx((1 - 1 / 3) / 2)
    # One count joins n flat ones, for 9 scenes and for 3 images. The centre's count adds nothing.
    gains = [np.log(n) - sum(1 / k for k in range(2, n + 1)) for n in (9, 3)]
    assert (right["count_information"], answer["count_information"]) == pytest.approx(
        (0, sum(gains))
    )
    assert centre["hypotheses_LCR"] == pytest.approx(1 / 27)
    assert (missed["action"], missed["choice_probability"]) == (None, None)
    chances = [row["choice_probability"] for row in rows[:4]]
    assert np.log(chances).sum() == pytest.approx(found.log_evidence[0, 0], abs=1e-3)
    assert others[2]["best_worth"] == pytest.approx(0.6)


def test_the_predictive_check_tells_a_learner_from_one_that_is_not():
    found = fit(simulate("aif-bmr", 4, precision=8), ["aif", "aif-bmr"], free=())
    observed, predicted = found.learning_curves
    correct = np.mean([subject.blocks[0].correct for subject in found.data], axis=0)
    assert observed.mean == pytest.approx(correct.reshape(16, 2).mean(axis=1))
    late = {name: curve.mean[8:].mean() for name, curve in predicted.items()}
    assert late == pytest.approx({"aif": 1 / 3, "aif-bmr": observed.mean[8:].mean()}, abs=0.15)


def test_intervals_cover_what_was_drawn_from_the_prior():
    found = recover(Delta, 60, task=short(trials=16), free="lapse", jobs=1)
    assert [0.88 < each.coverage <= 1 for each in found.parameters] == [True, True]
    assert found.parameters[0].correlation > 0.8


def test_recovery_copies_the_design_of_a_table(cli):
    simulate("aif", 1, task=short(trials=25, blocks=2), out="pilot.csv")
    options = "-a", "aif", "-a", "aif-bmr", "--subjects", 3, "--free", "precision=3..6"
    status, out, err = cli("recover", "--like", "pilot.csv", *options, "--figures", "pdf")
    assert (status, err, "95% intervals cover" in out) == (0, "", True)
    folder = Path("aigym-fit/recovery-1")
    rows = csv.DictReader((folder / "confusion.csv").read_text().splitlines())
    assert [float(row["share_best"]) for row in rows] == [1, 0, 0, 1]
    assert sorted(path.stem for path in folder.glob("*.pdf")) == ["confusion", "recovered"]
