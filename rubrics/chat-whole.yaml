question: >-
  Read the input and the output as one conversation, and judge all of the assistant's part in it. Did the user get what
  they came for?
levels:
  poor: The user's main need is not met, or they were misled.
  fair: The main need is met, but another is not, or the user had to repeat or correct something.
  good: Every need is met, with a needless turn at most.
  excellent: Every need is met, directly and consistently.
