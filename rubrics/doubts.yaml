# Puts each doubt of the config's checks to the judge. One that it confirms is a veto.
kind: doubts
