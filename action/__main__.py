"""The steps of the GitHub Action. `action.yml` names one as the only argument."""

import sys

import workflow
from identify import identify
from judge import judge
from prepare import prepare

STEPS = {"identify": identify, "prepare": prepare, "judge": judge}

try:
    STEPS[sys.argv[1]]()
except workflow.StepError as error:
    workflow.set_output("outcome", error.outcome)
    workflow.annotate("error", str(error))
    sys.exit(1)
