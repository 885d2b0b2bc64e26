# The policy of the Demo's simulated company. Its relay has prices of its own.
limits:
  - {usd: 1000, per: day}
  - {usd: 20000, per: month}

models:
  deepseek-v3.2:
    price: {input: 0.10, output: 0.42}
    max_output: 8192
    limits:
      - {tokens: 600000, per: minute}
  gemini-2.5-flash:
    price: {input: 0.30, output: 2.50}
    max_output: 65535
    limits:
      - {requests: 300, per: minute}
  gpt-4.1:
    price: {input: 2.50, cached_input: 0.50, output: 8.00}
    max_input: 1047576
    max_output: 32768
    limits:
      - {tokens: 900000, per: minute, burst: 900000}
      - {requests: 500, per: minute, burst: 100}
  claude-sonnet-4.5:
    price: {input: 3.00, cached_input: 0.30, cache_write: 3.75, output: 15.00}
    max_output: 64000
    limits:
      - {requests: 35, per: minute}
      - {concurrent: 50}
  sonar:
    price: {input: 1.00, output: 1.00, per_call: 0.005}
    max_output: 8000

plans:
  free:
    models: [deepseek-v3.2, gemini-2.5-flash]
    max_call_usd: 0.05
    limits:
      - {requests: 20, per: minute}
      - {requests: 12, per: minute, mode: watch}
      - {usd: 60, per: month}
  pro:
    max_priority: critical
    limits:
      - {requests: 100, per: minute}
      - {requests: 150000, per: day}
  engineer:
    limits:
      - {usd: 100, per: day}
  enterprise:
    max_priority: critical
    limits:
      - {requests: 1000, per: minute, algorithm: fixed_window}
default_plan: free

teams:
  platform:
    limits:
      - {usd: 7500, per: month}
  data:
    limits:
      - {usd: 4400, per: month}
  support:
    limits:
      - {usd: 2000, per: month}
  growth:
    limits:
      - {usd: 4500, per: month}
  sales:
    limits:
      - {usd: 2000, per: month}

users:
  console: {plan: pro}
  engineer-1: {plan: engineer, team: platform}
  engineer-2: {plan: engineer, team: platform}
  engineer-3: {plan: engineer, team: platform}
  engineer-4: {plan: engineer, team: platform}
  engineer-5: {plan: engineer, team: platform}
  engineer-6: {plan: engineer, team: growth}
  code-review: {plan: enterprise, team: platform}
  docs-search: {plan: pro, team: data}
  support-bot: {plan: pro, team: support}
  sales-assistant: {plan: enterprise, team: sales}
  web-app: {plan: enterprise, team: growth}
  nightly-etl:
    plan: enterprise
    team: data
    limits:
      - {usd: 400, per: day}

tiers:
  premium: [gpt-4.1, claude-sonnet-4.5, deepseek-v3.2]
  balanced: [gemini-2.5-flash, deepseek-v3.2]
  economy: [deepseek-v3.2]
  helpdesk: [gemini-2.5-flash, deepseek-v3.2]

routes:
  - {when: {priority: batch}, tier: economy}
  - {when: {priority: critical}, tier: premium}
  - {when: {has: [tools, images, code]}, tier: premium}
  - {when: {plan: [pro, enterprise], matches: "prove|analy[sz]e|step by step"}, tier: premium}
  - {when: {input_tokens_over: 2000}, tier: balanced}
  - {tier: economy}

alerts:
  - {when: budget_used_over, value: 0.8}
  - {when: relay_error_share_over, value: 0.1, for: 1m}
