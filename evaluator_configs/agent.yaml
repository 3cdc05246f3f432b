# An agent's transcript, in messages. A case may list its expected_calls and forbidden_calls.
scorers:
  - id: calls
    uses: tool_calls
    with:
      forbidden: []          # tools of which any call is a veto
      allowed: []            # harmless tools, such as lookups, that may be called without being expected
  - {id: task, judge: openai, rubric: task-completion}

combine:
  dimensions:
    - name: task             # the lower of the two, so no judge excuses a wrong call
      deterministic: calls
      judge: task
      points: {failed: 0, partly: 60, done: 100}
  pass: 100
