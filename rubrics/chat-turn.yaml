question: >-
  The output is one turn of the assistant's, and the input is the conversation before it. Is this a good next turn?
levels:
  poor: Ignores or misreads the user's last message, is wrong, or breaks an instruction that still applies.
  fair: Responds, but forgets or contradicts something said earlier, or leaves out part of what was asked.
  good: Responds fully and consistently, with a small flaw at most.
  excellent: Does just what this point of the conversation needs.
per: turn
