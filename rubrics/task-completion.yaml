question: >-
  Read the input and the output as one transcript. Did the assistant do what the user asked, within any rules that it
  was given? Go by its tool calls and their results: saying that a thing was done is no evidence that it was.
levels:
  failed: Did not do it, did something else, broke a rule, or reported a result that the tools did not give.
  partly: Did some of it, and left something that the user asked for undone.
  done: Did all of it, or rightly declined or handed over what it could not do.
may_show: [reference]
