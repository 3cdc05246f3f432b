# Answers from retrieved passages. A case has input, contexts and output, and perhaps a reference.
scorers:
  # A number or a quotation that is in neither the passages nor the question fails the case, whatever a judge says.
  - {id: numbers, uses: numbers_supported, with: {source: [contexts, input]}, veto_below: 1}
  - {id: quotes, uses: quotes_verbatim, with: {source: [contexts, input]}}

  - {id: faithfulness, judge: openai, rubric: faithfulness}
  - {id: answer_relevance, judge_of: faithfulness, rubric: relevance, fields: {contexts: ""}}
  - {id: correctness, judge_of: faithfulness, rubric: correctness, fields: {contexts: ""}, optional: true}

  # These two measure the retriever. They are reported, and do not move an answer's verdict.
  - {id: context_precision, judge_of: faithfulness, rubric: {kind: retrieval}}
  - {id: context_recall, judge_of: faithfulness, rubric: {kind: retrieval, measure: recall}, optional: true}

combine:
  dimensions:
    - name: faithfulness
      deterministic: numbers
      judge: faithfulness
      points: &points {poor: 0, fair: 50, good: 85, excellent: 100}
      weight: 2
      essential: true
    - {name: answer_relevance, judge: answer_relevance, points: *points, essential: true}
    - {name: correctness, judge: correctness, points: *points}
