"""The order in which a descent is checked."""

import numpy as np

from descent_lab.engine.checking.programs.verdicts import structure
from descent_lab.engine.checking.programs.verdicts.case import Case
from descent_lab.engine.checking.programs.verdicts.cost_check import against_cost
from descent_lab.engine.checking.programs.verdicts.end_check import of_ending
from descent_lab.engine.checking.programs.verdicts.form_check import of_forgotten, of_form, of_rows
from descent_lab.engine.checking.programs.verdicts.judged import Judged
from descent_lab.engine.checking.programs.verdicts.step_check import by_design, of_steps
from descent_lab.engine.checking.programs.verdicts.wording import unknown


@np.errstate(all="ignore")
def verdict(case: Case) -> Judged:
    study = case.study
    if not len(study.walk.points):
        return unknown("Its loop could not be run again from where it began.")
    if judged := structure.missing_values(study) or of_form(case):
        return judged
    if fitted := case.fitted:
        judged = against_cost(case, fitted) or of_rows(case, fitted) or of_forgotten(case)
        return judged or of_ending(case, fitted)
    if fitted := by_design(case):
        came = case.arrival(fitted)
        if came.is_close or came.has_diverged:
            return of_ending(case, fitted)
    return of_steps(case, case.targets)
