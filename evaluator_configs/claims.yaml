# What an output adds to its input, and what it leaves out. Each claim must point to a sentence of the case.
scorers:
  - {id: claims, judge: openai, rubric: claims, evidence: true}
