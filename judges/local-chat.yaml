# Runs in this process and needs no key, but needs the extra: pip install 'lowmark[local]'.
# The first use downloads about 5 GB from huggingface.co. It chooses levels, with their probabilities, and explains nothing.
model: local/ibm-granite/granite-3.3-2b-instruct
concurrency: 64   # how many questions wait to be batched
