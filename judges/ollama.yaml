# Needs a running Ollama, and `ollama pull llama3.1`.
model: ollama_chat/llama3.1
api_base: http://127.0.0.1:11434
params:
  temperature: 0
  num_ctx: 16384   # a longer case is unscored, as too_long
concurrency: 2
timeout: 300
