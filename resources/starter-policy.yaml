# A Headgate policy. Check it with `headgatectl policy check`, and put it to work with
# `headgatectl policy apply`.
timezone: UTC

limits:                          # for everyone together
  - {usd: 20, per: day}

# Prices are USD per million tokens. Input and output are as quoted for the HolySheep relay in 2026;
# the cache and long-context rates are from LiteLLM's price list of March 2026.
# Compare them with your own relay's: spend is only as right as these are.
models:
  gpt-4.1:
    price: {input: 2.50, cached_input: 0.50, output: 8.00}
    max_input: 1047576
    max_output: 32768
  claude-sonnet-4.5:
    aliases: ["claude-sonnet-4-5*"]
    price:
      input: 3.00
      cached_input: 0.30
      cache_write: 3.75
      output: 15.00
      above: {input_tokens: 200000, input: 6.00, cached_input: 0.60, cache_write: 7.50, output: 22.50}
    max_output: 64000
  gemini-2.5-flash:
    price: {input: 0.30, output: 2.50}
    max_output: 65535
  deepseek-v3.2:
    price: {input: 0.10, output: 0.42}
    max_output: 8192

# A plan binds nobody until a user is put on it, or it is named as default_plan.
plans:
  free:
    models: [deepseek-v3.2, gemini-2.5-flash]
    max_call_usd: 0.05
    limits:
      - {requests: 20, per: minute}
      - {requests: 1000, per: day}
      - {usd: 5, per: month}
  pro:
    max_priority: critical
    limits:
      - {requests: 100, per: minute}
      - {requests: 50000, per: day}
  enterprise:
    max_priority: critical
    limits:
      - {requests: 1000, per: minute}

tiers:                           # a call to a tier goes to the first model that can take it
  premium: [gpt-4.1, claude-sonnet-4.5, deepseek-v3.2]
  balanced: [gemini-2.5-flash, deepseek-v3.2]
  economy: [deepseek-v3.2]

routes:                          # for the model "auto"; the first that matches picks the tier
  - {when: {priority: batch}, tier: economy}
  - {when: {has: [tools, images, code]}, tier: premium}
  - {when: {input_tokens_over: 2000}, tier: balanced}
  - {tier: economy}
