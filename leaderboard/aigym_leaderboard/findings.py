"""What a leaderboard shows, in sentences."""

from collections.abc import Sequence

from aigym.roster import AGENTS, FAMILIES
from aigym_leaderboard.formats import count
from aigym_leaderboard.ranking import SMALL_BUDGET, WHOLE, Cut, Overall, Standing


def findings(overall: Overall) -> list[str]:
    """Who leads a suite at equal knowledge, who leads with help, and what is unsolved."""
    general, quick = Cut("general"), Cut("general", SMALL_BUDGET)
    best, soonest, helped = map(overall.leader, (general, quick, WHOLE))
    small = f"{count(SMALL_BUDGET)} training steps"
    sentences = [f"This counts {overall.cut}."] * (overall.cut != WHOLE)
    if best:
        sentences.append(f"The best general agent is {_told(best, overall, general)}.")
    if soonest and soonest is best:
        sentences.append(f"It needs no more than {small}.")
    elif soonest:
        sentences.append(f"Within {small}, the best is {_told(soonest, overall, quick)}.")
    if helped and helped is not best:
        told = _told(helped, overall, WHOLE)
        sentences.append(f"With code or a model made for the task, the best is {told}.")
    if len(overall.unsolved) == len(overall.boards):
        sentences.append(f"No general agent has solved any of its {len(overall.boards)} tasks.")
    elif overall.unsolved:
        sentences.append(f"No general agent has solved {_listed(overall.unsolved, 'or')}.")
    else:
        sentences.append("Each of its tasks has been solved by a general agent.")
    return sentences


def _told(leader: Standing, overall: Overall, cut: Cut) -> str:
    facts = [FAMILIES[leader.family]] * (leader.name in AGENTS)
    if all(result.training_known for result in leader.results):
        steps = max(result.training_steps for result in leader.results)
        facts.append(f"{count(steps)} steps" if steps else "no training")
    rivals = [
        rival.name
        for rival in overall.contenders(cut)
        if rival is not leader and rival.name not in leader.beats
    ]
    return (
        leader.name
        + f" ({', '.join(facts)})" * bool(facts)
        + f", with {leader.mean.value:z.2f} of the reference"
        + (f", in a tie with {_listed(rivals, 'and')}" if rivals else "")
    )


def _listed(names: Sequence[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, (", ".join(names[:-1]), names[-1])))
