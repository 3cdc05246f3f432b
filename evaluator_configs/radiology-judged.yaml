# The radiology checks, with a chat judge that can lower each dimension. Choose another judge with --judge.
extends: radiology
scorers:
  - {id: critical, kind: model, judge: openai, rubric: radiology-critical}
  - {id: quality, kind: model, judge: openai, rubric: radiology-quality}
  - {id: terms, kind: model, judge: openai, rubric: radiology-terms}
  - {id: guidance, kind: model, judge: openai, rubric: radiology-guidance}
  - {id: details, kind: model, judge: openai, rubric: radiology-details}
  # Counts errors by the method of GREEN, with this judge and not the GREEN model. Reported, and in no dimension.
  - {id: error_count, kind: model, judge_of: quality, rubric: errors}
  # Settles what the reader is not sure of. It is asked only about cases that have a doubt.
  - {id: doubts, kind: model, judge_of: quality, rubric: doubts}

human_scales:
  - {name: reader, levels: [poor, fair, good, excellent], pass: good}   # on the levels of radiology-quality
agreements:
  - {name: judge_vs_reader, a: quality, b: "human:reader"}

combine:
  dimensions:
    - {name: CRIT, judge: critical, points: &points {poor: 0, fair: 50, good: 85, excellent: 100}}
    - {name: QUAL, judge: quality, points: *points}
    - {name: TERM, judge: terms, points: *points}
    - {name: GUIDE, judge: guidance, points: *points}
    - {name: RAG, judge: details, points: *points}
