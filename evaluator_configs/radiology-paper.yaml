# The radiology checks, with the text metrics that papers on report generation give. Every case needs a reference.
extends: radiology
scorers:
  - {id: captions, kind: deterministic, uses: caption_metrics}
