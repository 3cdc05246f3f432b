model: gemini/gemini-3.8-flash
api_key_env: GEMINI_API_KEY
