# A conversation, in messages: each of the assistant's turns, and the whole.
scorers:
  - {id: turn, judge: openai, rubric: chat-turn}
  - {id: conversation, judge_of: turn, rubric: chat-whole}

combine:
  dimensions:
    - {name: turn, judge: turn, points: &points {poor: 0, fair: 50, good: 85, excellent: 100}, essential: true}
    - {name: conversation, judge: conversation, points: *points, essential: true}
