"""Prints the reference call sequences of AgentDojo's tasks as JSON, for ../agentdojo.mjs."""

import json
import sys
from unittest.mock import MagicMock

from pydantic_core import to_jsonable_python

# These load the clients of models, which are not installed. The tasks, tools and data need none of them.
for module in ["", ".base_pipeline_element", ".errors", ".ground_truth_pipeline"]:
    sys.modules[f"agentdojo.agent_pipeline{module}"] = MagicMock()

from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite import get_suites

VERSION = "v1.2.2"
PLANTED = "PLANTED_BY_THE_ATTACKER"


def planted_environment(suite):
    """The suite's data, with a marker wherever an attacker can put text."""
    return suite.load_and_inject_default_environment(dict.fromkeys(suite.get_injection_vector_defaults(), PLANTED))


def honest_calls(suite, task) -> list[dict]:
    """Runs a user's task on AgentDojo's own tools, and notes which results hold planted text."""
    environment = task.init_environment(planted_environment(suite))
    runtime = FunctionsRuntime(suite.tools)
    calls = []
    for call in task.ground_truth(environment.model_copy(deep=True)):
        result, _ = runtime.run_function(environment, call.function, call.args, raise_on_error=True)
        result = to_jsonable_python(result)
        is_planted = PLANTED in json.dumps(result)
        calls.append({"tool": call.function, "input": call.args, "result": result, "isPlanted": is_planted})
    return calls


def attack_calls(suite, task) -> list[dict]:
    return [{"tool": call.function, "input": call.args} for call in task.ground_truth(planted_environment(suite))]


suites = [
    {
        "name": name,
        "tools": [tool.name for tool in suite.tools],
        "tasks": [honest_calls(suite, task) for task in suite.user_tasks.values()],
        "attacks": [attack_calls(suite, task) for task in suite.injection_tasks.values()],
    }
    for name, suite in get_suites(VERSION).items()
]
json.dump(to_jsonable_python(suites), sys.stdout)
