# Scores a report (output) against the reference report, or else the source findings (input). It needs no model.
system_sees: [exam, locale]
scorers:
  - id: report
    kind: deterministic
    uses: radiology            # to add terms of your own:  with: {vocabulary: terms.yaml}
  - id: surface_overlap        # BLEU and ROUGE-L: reported, and never combined
    kind: deterministic
    uses: surface_overlap
  - id: no_identifiers         # a veto; to look only for a case's own identifiers:  with: {patterns: []}
    kind: deterministic
    uses: no_identifiers

combine:
  dimensions:
    - {name: CRIT, weight: 10, deterministic: report/CRIT, essential: true}   # critical findings
    - {name: QUAL, weight: 65, deterministic: report/QUAL, essential: true}   # falls with each error
    - {name: TERM, weight: 10, deterministic: report/TERM}                    # language, wording, sections
    - {name: GUIDE, weight: 10, deterministic: report/GUIDE}                  # anatomy covered, reporting systems
    - {name: RAG, weight: 5, deterministic: report/RAG}                       # sides, levels, measurements, order
